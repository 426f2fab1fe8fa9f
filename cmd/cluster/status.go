package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"hopring/client"
	"hopring/internal/wire"
)

func statusCommand() *cobra.Command {
	var withHot bool
	command := clientCommand(&cobra.Command{Use: "status", Short: "Show the nodes, the shards, and what the cluster can survive now"},
		func(ctx context.Context, r *remote, _ []string) (err error) {
			var s struct {
				*client.Status
				Hot *client.Hot `json:"hot,omitempty"`
			}
			if s.Status, err = r.Status(ctx); err == nil && withHot {
				s.Hot, err = r.Hot(ctx)
			}
			if err != nil {
				return err
			}
			return r.print(s, func() {
				if printStatus(s.Status); withHot {
					fmt.Println()
					printHot(s.Hot)
				}
			})
		})
	command.Flags().BoolVar(&withHot, "hot", false, "add the hottest links and shards of the last minute")
	return command
}

func printStatus(s *client.Status) {
	state := "Reads ok, writes ok."
	switch {
	case !s.Writable:
		state = "Some writes have stopped, and these figures may be stale."
	case !s.Settled:
		state += " Not settled."
	}
	fmt.Printf("Placement %d: %s, %s each, %s. %s\n\n", s.Placement,
		count(len(s.Shards), "shard"), count(len(s.Shards[0].Voters)+len(s.Shards[0].Readers), "replica"), count(int(s.Links), "link"), state)
	rows := [][]any{{"NODE", "ZONE", "STATE", "SHARDS", "LEADERS", "LAG"}}
	for _, n := range s.Nodes {
		rows = append(rows, nodeRow(n))
	}
	printTable(rows)
	fmt.Println()
	for _, line := range s.Summary {
		fmt.Println(printable(line))
	}
}

func nodeRow(n wire.Node) []any {
	state, shards, lag := n.State, strconv.Itoa(n.Shards), "?"
	if n.DownSeconds > 0 {
		state += " " + (time.Duration(n.DownSeconds) * time.Second).String()
	}
	if n.ReadOnly {
		state += ", read-only"
	}
	if n.Incoming > 0 {
		shards += fmt.Sprintf(" (+%d)", n.Incoming)
	}
	if n.Lag != nil {
		lag = strconv.FormatUint(*n.Lag, 10)
	}
	return []any{n.Name, n.Zone, state, shards, n.Leaders, lag}
}
