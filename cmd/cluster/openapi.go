package main

import (
	"context"

	"github.com/spf13/cobra"

	"hopring/api"
)

func openAPICommand() *cobra.Command {
	return &cobra.Command{Use: "openapi", Short: "Print the description of the REST API, with no cluster", Args: cobra.NoArgs,
		RunE: action(func(context.Context, []string) error { return printJSON(api.Describe(version())) })}
}
