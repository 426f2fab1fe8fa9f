package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hopring/internal/wire"
)

func verifyCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "verify", Short: "Compare each shard's replicas, row by row, while the cluster goes on working",
	}, func(ctx context.Context, r *remote, _ []string) error {
		status, err := r.Status(ctx)
		if err != nil {
			return err
		}
		groups := []string{wire.ControlGroup}
		for _, shard := range status.Shards {
			groups = append(groups, strconv.Itoa(shard.ID))
		}
		// One at a time, because each is a pass over the data on every replica.
		results := make([]*wire.Verification, len(groups))
		for i, group := range groups {
			if results[i], err = r.Verify(ctx, group); err != nil {
				return err
			}
		}
		verdict := judge(results)
		return cmp.Or(r.print(results, func() { printVerifications(results, verdict == nil) }), verdict)
	})
}

func judge(results []*wire.Verification) error {
	var different, unknown []string
	for _, v := range results {
		if v.Differs() {
			different = append(different, v.Group)
		} else if !v.Equal {
			unknown = append(unknown, v.Group)
		}
	}
	switch {
	case different != nil:
		return fmt.Errorf("the replicas of %s differ; keep a copy of the odd node's folder, and start it on an empty one with --join", strings.Join(different, ", "))
	case unknown != nil:
		return fmt.Errorf("not every replica of %s could be compared, though the others are equal; run this again once `hopring status` says settled", strings.Join(unknown, ", "))
	}
	return nil
}

func printVerifications(results []*wire.Verification, equal bool) {
	rows := [][]any{{"GROUP", "NODE", "LINKS", "CHECKSUM"}}
	for _, v := range results {
		for _, c := range v.Copies {
			if c.Failure != "" {
				rows = append(rows, []any{v.Group, c.Node, "?", c.Failure})
			} else {
				rows = append(rows, []any{v.Group, c.Node, c.Links, c.Checksum[:16]})
			}
		}
	}
	if printTable(rows); equal {
		fmt.Println("\nAll replicas are equal.")
	}
}
