package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hopring/internal/hostlist"
	"hopring/internal/wire"
)

func blocklistCommand() *cobra.Command {
	return group("blocklist", "Manage the hosts that no link may lead to",
		changeBlocklistCommand("add", "Block hosts, with their subdomains"),
		changeBlocklistCommand("remove", "Unblock hosts"),
		clientCommand(&cobra.Command{Use: "list", Short: "Print the blocked hosts"}, func(ctx context.Context, r *remote, _ []string) error {
			return printAll(r, r.Blocklist(ctx), 0, nil, func(host string) []any { return []any{host} })
		}),
	)
}

func changeBlocklistCommand(verb, short string) *cobra.Command {
	var path string
	command := clientCommand(&cobra.Command{Use: verb + " HOST…", Short: short, Args: cobra.ArbitraryArgs}, func(ctx context.Context, r *remote, args []string) error {
		hosts, err := readHosts(path, args)
		if err != nil {
			return err
		}
		lists := map[string][]string{verb: hosts}
		total, err := r.ChangeBlocklist(ctx, lists["add"], lists["remove"])
		if err != nil {
			return err
		}
		return r.print(wire.BlocklistSize{Total: total}, func() { fmt.Printf("Blocked hosts: %d.\n", total) })
	})
	command.Flags().StringVar(&path, "file", "", "a file with a host or URL on each line, or in the format of /etc/hosts; - for standard input")
	return command
}

// readHosts reads everything before anything is changed.
func readHosts(path string, args []string) (hosts []string, err error) {
	if path == "" && len(args) == 0 {
		return nil, usagef("name some hosts, or a --file")
	}
	if path != "" {
		file, err := openInput(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if hosts, err = hostlist.Read(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(hosts) == 0 {
			return nil, fmt.Errorf("%s has no hosts in it", path)
		}
	}
	for _, arg := range args {
		host, err := hostlist.Entry(arg)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}
