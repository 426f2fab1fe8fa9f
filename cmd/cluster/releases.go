package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"hopring/client"
)

type releaser func(ctx context.Context, r *remote, how client.Releasing, args []string) (*client.Release, error)

// releaseCommand completes a command that changes an environment's version, and prints the difference.
func releaseCommand(command *cobra.Command, run releaser) *cobra.Command {
	var how client.Releasing
	f := command.Flags()
	f.BoolVar(&how.DryRun, "dry-run", false, "only say what would change")
	f.StringVar(&how.Note, "note", "", "a few words for the history")
	f.StringVar(&how.IfMatch, "if-match", "", "refuse unless this version, such as v12, is still the live one")
	if strings.Contains(command.Use, "--env") {
		withEnvironment(command, &how.Environment)
	}
	return clientCommand(command, func(ctx context.Context, r *remote, args []string) error {
		release, err := run(ctx, r, how, args)
		if client.StatusOf(err) == http.StatusServiceUnavailable && !how.DryRun {
			return fmt.Errorf("%w; it may still take effect, so look at `hopring vanity history` before you try again", err)
		}
		if err != nil {
			return err
		}
		return r.print(release, func() { printRelease(release) })
	})
}

func printRelease(r *client.Release) {
	if r.Version != r.Replaced {
		printDiff(r.Diff)
	}
	lines := r.Cancelled
	switch {
	case r.Version == 0:
	case r.Version == r.Replaced:
		lines = append(lines, fmt.Sprintf("Version %d stays live in %s.", r.Version, r.Environment))
	case r.Due != nil:
		lines = append(lines, fmt.Sprintf("Version %d goes live in %s at %s.", r.Version, r.Environment, showTime(r.Due)))
	default:
		lines = append(lines, fmt.Sprintf("Version %d is live in %s.", r.Version, r.Environment))
	}
	if r.DryRun {
		lines = append(lines, "This was a dry run, so nothing was changed.")
	}
	for _, line := range lines {
		if r.DryRun {
			line = strings.NewReplacer(" was cancelled", " would be cancelled", " is live", " would be live", " goes live", " would go live").Replace(line)
		}
		fmt.Println(printable(line))
	}
}

func pushCommand() *cobra.Command {
	return releaseCommand(&cobra.Command{Use: "push FILE --env E", Short: "Check a file, and make it live as a new version", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, how client.Releasing, args []string) (*client.Release, error) {
			file, err := readVanity(args[0])
			if err != nil {
				return nil, err
			}
			if len(file) == 0 {
				return nil, fmt.Errorf("%s is empty", args[0])
			}
			release, err := r.Push(ctx, how, file)
			return release, r.listFaults(args[0], err)
		})
}

func promoteCommand() *cobra.Command {
	var p client.Promotion
	command := releaseCommand(&cobra.Command{Use: "promote FROM TO", Short: "Make the version that is in FROM now live in TO, at once or later", Args: cobra.ExactArgs(2)},
		func(ctx context.Context, r *remote, how client.Releasing, args []string) (*client.Release, error) {
			p.From, how.Environment = args[0], args[1]
			return r.Promote(ctx, how, p)
		})
	command.Flags().StringVar(&p.After, "after", "", "a delay, such as 30m or 2d")
	return command
}

func rollbackCommand() *cobra.Command {
	var to uint64
	command := releaseCommand(&cobra.Command{Use: "rollback --env E", Short: "Go back to the version before; again, and it goes further back"},
		func(ctx context.Context, r *remote, how client.Releasing, _ []string) (*client.Release, error) {
			return r.RollBack(ctx, how, to)
		})
	command.Flags().Uint64Var(&to, "to", 0, "a version that was live there, instead of the one before")
	return command
}

func cancelCommand() *cobra.Command {
	return releaseCommand(&cobra.Command{Use: "cancel --env E", Short: "Cancel what is waiting to go live"},
		func(ctx context.Context, r *remote, how client.Releasing, _ []string) (*client.Release, error) {
			return r.Cancel(ctx, how)
		})
}

func refreshCommand() *cobra.Command {
	return releaseCommand(&cobra.Command{Use: "refresh --env E", Short: "Fetch the source now and make it live, without the delay"},
		func(ctx context.Context, r *remote, how client.Releasing, _ []string) (*client.Release, error) {
			return r.Refresh(ctx, how)
		})
}
