package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"hopring/client"
	"hopring/internal/wire"
	"hopring/ring"
)

func removeCommand() *cobra.Command {
	var force, dryRun bool
	command := clientCommand(&cobra.Command{
		Use: "remove NAME", Short: "Move a node's replicas away, live or dead, and take it out of the cluster", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, r *remote, args []string) error {
		removal, err := r.Remove(ctx, args[0], force, dryRun)
		if err != nil {
			return err
		}
		if dryRun {
			return r.print(removal, func() { printMoves(removal) })
		}
		if err := awaitRemoval(ctx, r, removal.Node); err != nil {
			return err
		}
		return r.print(removal, func() {
			fmt.Printf("Removed %s. Disable its service, and delete its data folder.\n", printable(removal.Node))
		})
	})
	command.Flags().BoolVar(&force, "force", false, "go ahead even if that leaves fewer than three copies")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would move")
	return command
}

func printMoves(removal *client.Removal) {
	rows := [][]any{{"SHARD", "FROM", "TO"}}
	for _, m := range removal.Moves {
		rows = append(rows, []any{m.Shard, m.From, cmp.Or(m.To, "(given up)")})
	}
	printTable(rows)
	verdict := "is safe"
	if removal.Copies < ring.Copies {
		verdict = "loses nothing, but afterwards any node failure stops writes"
	}
	fmt.Printf("\nRemoving %s %s. Voting copies of each shard: %d. Nothing was changed.\n", printable(removal.Node), verdict, removal.Copies)
}

func awaitRemoval(ctx context.Context, r *remote, name string) error {
	const silence = 30 * time.Second
	for said, heard := "", time.Now(); ; {
		status, err := r.Status(ctx)
		if err == nil {
			i := slices.IndexFunc(status.Nodes, func(n wire.Node) bool { return n.Name == name })
			if i < 0 {
				return nil
			}
			progress := fmt.Sprintf("%s holds %d shards", name, status.Nodes[i].Shards)
			if !status.Writable {
				progress += "; waiting for a quorum"
			}
			if heard = time.Now(); progress != said {
				say("%s", progress)
				said = progress
			}
		}
		if ctx.Err() != nil || time.Since(heard) > silence {
			return errors.Join(errors.New("the removal goes on by itself; `hopring status` shows it"), err)
		}
		time.Sleep(200 * time.Millisecond)
	}
}
