package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"hopring/client"
)

var domainHeading = []any{"DOMAIN", "ROOT", "NOT FOUND", "EXPIRED", "KNOWN AS"}

func domainRow(d client.Domain) []any {
	return []any{d.Name, cmp.Or(d.Root.Value, "-"), cmp.Or(d.NotFound.Value, "-"), cmp.Or(d.Expired.Value, "-"), cmp.Or(strings.Join(d.Hosts, ", "), "-")}
}

func domainsCommand() *cobra.Command {
	return group("domains", "Manage the domains that have codes of their own",
		setDomainCommand("add HOST", "Register a domain", (*client.Client).CreateDomain),
		setDomainCommand("update HOST|default", "Change the destinations that the flags name; an empty one clears", (*client.Client).UpdateDomain),
		clientCommand(&cobra.Command{Use: "list", Short: "List the domains"}, func(ctx context.Context, r *remote, _ []string) error {
			return printAll(r, items(r.Domains(ctx)), 0, domainHeading, domainRow)
		}),
		clientCommand(&cobra.Command{Use: "remove HOST", Short: "Remove a domain that has no links", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, r *remote, args []string) error { return r.DeleteDomain(ctx, args[0]) }),
	)
}

func setDomainCommand(use, short string, set func(*client.Client, context.Context, string, client.DomainFields) (*client.Domain, error)) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}
	f := command.Flags()
	root := f.String("root", "", "where / leads")
	notFound := f.String("not-found", "", "where an unknown code leads")
	expired := f.String("expired", "", "where an expired link leads")
	return clientCommand(command, func(ctx context.Context, r *remote, args []string) error {
		d, err := set(r.Client, ctx, args[0], client.DomainFields{
			Root: clearable(f, "root", root), NotFound: clearable(f, "not-found", notFound), Expired: clearable(f, "expired", expired),
		})
		if err != nil {
			return err
		}
		return r.print(d, func() { printTable([][]any{domainHeading, domainRow(*d)}) })
	})
}
