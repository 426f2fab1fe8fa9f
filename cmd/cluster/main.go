// Command cluster is the hopring program: a node, and the commands that talk to a cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	command, err := newRoot().ExecuteContextC(ctx)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "hopring:", printable(strings.ReplaceAll(err.Error(), "\n", "; ")))
	if errors.As(err, new(failure)) {
		os.Exit(1)
	}
	if !command.HasSubCommands() {
		fmt.Fprintln(os.Stderr, "Usage:", command.UseLine())
	} else if words := command.Flags().Args(); len(words) > 0 {
		for _, name := range command.SuggestionsFor(words[0]) {
			fmt.Fprintf(os.Stderr, "Did you mean '%s %s'?\n", command.CommandPath(), name)
		}
	}
	fmt.Fprintf(os.Stderr, "Run '%s --help' for more.\n", command.CommandPath())
	os.Exit(2)
}

func newRoot() *cobra.Command {
	root := group("hopring", "Short links, served by a cluster that replicates its own data",
		devCommand(), serveCommand(), statusCommand(), probeCommand(), removeCommand(), verifyCommand(), backupCommand(), restoreCommand(),
		linksCommand(), vanityCommand(), loginCommand(), usersCommand(), keysCommand(), domainsCommand(), blocklistCommand(),
		settingsCommand(), loadCommand(), openAPICommand(), versionCommand())
	root.Long = root.Short + ".\n\nEvery flag is also a variable: --data is HOPRING_DATA."
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error { return flagsFromEnvironment(command.Flags()) }
	return root
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs, SuggestionsMinimumDistance: 2,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(commands...)
	return command
}

func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "HOPRING_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && err == nil {
			if err = flags.Set(flag.Name, value); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	return err
}

// failure is an error in doing what was asked, as opposed to one in asking.
type failure struct{ error }

// usage is an error in asking that shows only once a command has begun.
type usage struct{ error }

func usagef(format string, args ...any) error { return usage{fmt.Errorf(format, args...)} }

// action makes f a command's work.
func action(f func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := f(command.Context(), args)
		if err == nil || errors.As(err, new(usage)) {
			return err
		}
		return failure{err}
	}
}
