package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hopring/client"
	"hopring/internal/pb"
	"hopring/internal/settings"
	"hopring/internal/vanity"
	"hopring/internal/wire"
)

// readVanity reads a file, or for - the standard input.
func readVanity(path string) ([]byte, error) {
	file, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, vanity.MaxFile+1))
	if len(content) > vanity.MaxFile {
		return nil, fmt.Errorf("%s is over the limit of %d MB", path, vanity.MaxFile>>20)
	}
	return content, err
}

// listFaults prints every fault that an error has for a file, and returns one that sums them up.
func (r *remote) listFaults(path string, err error) error {
	var faults []wire.Fault
	if found, ok := errors.AsType[vanity.Faults](err); ok {
		faults = found.Wire()
	} else if p, ok := errors.AsType[*client.Problem](err); ok {
		faults = p.Errors
	}
	if len(faults) == 0 || faults[0].Line == 0 {
		return err
	}
	err = r.print(map[string]any{"faults": faults}, func() {
		for _, f := range faults {
			say("%s: %v", path, vanity.Fault{Line: f.Line, Place: f.Field, Message: f.Message})
		}
	})
	return errors.Join(err, fmt.Errorf("%s has %s", path, count(len(faults), "fault")))
}

func checkCommand() *cobra.Command {
	var noCode []string
	var schemes string
	command := clientCommand(&cobra.Command{
		Use: "check FILE", Short: "Check a file, offline, and list each fault with its line", Args: cobra.ExactArgs(1),
		Long: "Check a file, offline, and list each fault with its line.\n`push --dry-run` also checks it against an environment and the blocklist.",
	}, func(_ context.Context, r *remote, args []string) error {
		values, err := settings.Read(map[string]string{"schemes": schemes})
		if err == nil {
			noCode, err = vanity.ParseSubdomains(noCode)
		}
		if err != nil {
			return usage{err}
		}
		content, err := readVanity(args[0])
		if err != nil {
			return err
		}
		checked, err := vanity.Check(content, vanity.Rules{Schemes: values.Schemes, Environment: &pb.Environment{NoCode: noCode}})
		if err != nil {
			return r.listFaults(args[0], err)
		}
		return r.print(wire.VanityCheck{Subdomains: len(checked.Subdomains), Paths: len(checked.Paths)}, func() {
			fmt.Printf("No faults: %s under %s.\n", count(len(checked.Paths), "path"), count(len(checked.Subdomains), "subdomain"))
		})
	})
	command.Flags().StringSliceVar(&noCode, "no-code", nil, "the subdomains that need no registration code")
	command.Flags().StringVar(&schemes, "schemes", settings.DefaultSchemes, "the cluster's setting of that name")
	return command
}

func pullCommand() *cobra.Command {
	var environment string
	var version uint64
	command := clientCommand(&cobra.Command{Use: "pull --env E", Short: "Print the live file, or a version's"}, func(ctx context.Context, r *remote, _ []string) error {
		if version > 0 {
			environment = fmt.Sprint(version)
		}
		file, err := pull(ctx, r, environment)
		if err == nil {
			_, err = os.Stdout.Write(file)
		}
		return err
	})
	command.Flags().StringVar(&environment, "env", "", "the environment")
	command.Flags().Uint64Var(&version, "version", 0, "a version, instead of the live one")
	command.MarkFlagsOneRequired("env", "version")
	return command
}

// pull returns the file of a version, or of an environment.
func pull(ctx context.Context, r *remote, name string) ([]byte, error) {
	if number, err := strconv.ParseUint(strings.TrimPrefix(name, "v"), 10, 64); err == nil {
		return r.Version(ctx, number)
	}
	return r.Pull(ctx, name)
}

func diffCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "diff A B", Short: "Show what would change from A to B; each is an environment, a version or a file", Args: cobra.ExactArgs(2),
		Example: "  hopring vanity diff prod int\n  hopring vanity diff prod campaigns.yaml\n  hopring vanity diff 11 12",
	}, func(ctx context.Context, r *remote, args []string) error {
		var sides [2][]*pb.VanityPath
		for i, name := range args {
			var err error
			if sides[i], err = readSide(ctx, r, name); err != nil {
				return r.listFaults(name, err)
			}
		}
		d := vanity.Diff(sides[0], sides[1], math.MaxInt)
		return r.print(d, func() { printDiff(d) })
	})
}

// readSide takes a name for a file if it has a slash, or has a dot and is there.
func readSide(ctx context.Context, r *remote, name string) (_ []*pb.VanityPath, err error) {
	var content []byte
	if _, missing := os.Stat(name); name == "-" || strings.Contains(name, "/") || missing == nil && strings.Contains(name, ".") {
		content, err = readVanity(name)
	} else if e, unknown := r.Environment(ctx, name); unknown == nil && e.Version == 0 {
		return nil, nil
	} else {
		content, err = pull(ctx, r, name)
	}
	if err != nil {
		return nil, err
	}
	checked, err := vanity.Check(content, vanity.Rules{})
	if err != nil {
		return nil, err
	}
	return checked.Paths, nil
}

func printDiff(d client.VanityDiff) {
	for _, c := range d.Changes {
		for i, to := range []string{c.From, c.To} {
			if to != "" {
				fmt.Println(printable(fmt.Sprintf("%c %s  %s", "-+"[i], c.Path, to)))
			}
		}
	}
	if more := d.Added + d.Changed + d.Removed - len(d.Changes); more > 0 {
		fmt.Printf("… and %d more, which `hopring vanity diff` lists\n", more)
	}
	if len(d.Changes) == 0 {
		fmt.Println("No path changes.")
	} else {
		fmt.Printf("%d added, %d changed, %d removed.\n", d.Added, d.Changed, d.Removed)
	}
}
