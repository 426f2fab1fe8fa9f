package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"
)

func probeCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "probe healthy|ready|writable", Short: "Exit 0 if a node's probe passes, for health checks where there is no curl",
		ValidArgs: []string{"healthy", "ready", "writable"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}, func(ctx context.Context, r *remote, args []string) error {
		status, _, err := r.Visit(ctx, "/-/"+args[0])
		if err == nil && status != http.StatusOK {
			return fmt.Errorf("the node is not %s (%d); its log and `hopring status` say why", args[0], status)
		}
		return err
	})
}
