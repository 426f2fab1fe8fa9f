package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hopring/client"
)

func settingsCommand() *cobra.Command {
	return group("settings", "Read and change the cluster's live settings",
		clientCommand(&cobra.Command{Use: "get [NAME]", Aliases: []string{"list"}, Short: "Print one setting, or all", Args: cobra.MaximumNArgs(1)}, getSettings),
		clientCommand(&cobra.Command{Use: "set NAME VALUE", Short: "Change a setting on every node; a list is comma-separated", Args: cobra.ExactArgs(2)},
			func(ctx context.Context, r *remote, args []string) error { return r.SetSetting(ctx, args[0], &args[1]) }),
		clientCommand(&cobra.Command{Use: "reset NAME", Short: "Put a setting's default back", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, r *remote, args []string) error { return r.SetSetting(ctx, args[0], nil) }),
	)
}

func getSettings(ctx context.Context, r *remote, args []string) error {
	all, err := r.Settings(ctx)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return r.print(all, func() {
			rows := [][]any{{"NAME", "VALUE", "MEANING"}}
			for _, s := range all {
				rows = append(rows, []any{s.Name, s.Value, s.Help})
			}
			printTable(rows)
		})
	}
	i := slices.IndexFunc(all, func(s client.Setting) bool { return s.Name == args[0] })
	if i < 0 {
		return fmt.Errorf("%q is not a setting; `hopring settings get` lists them", args[0])
	}
	return r.print(all[i], func() { fmt.Println(printable(all[i].Value)) })
}
