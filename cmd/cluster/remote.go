package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"hopring/client"
)

// remote is a command's way to a cluster, and how it prints.
type remote struct {
	*client.Client
	urls []string
	key  string
	json bool
}

// clientCommand completes a command that talks to a cluster.
func clientCommand(command *cobra.Command, run func(ctx context.Context, r *remote, args []string) error) *cobra.Command {
	r := &remote{}
	flags := command.Flags()
	flags.StringSliceVar(&r.urls, "url", []string{"http://127.0.0.1:8080"}, "a node's URL; several, comma-separated, are tried in turn")
	flags.StringVar(&r.key, "key", "", "an API key; HOPRING_KEY keeps it out of the process list")
	flags.BoolVar(&r.json, "json", false, "print JSON")
	if command.Args == nil {
		command.Args = cobra.NoArgs
	}
	command.RunE = action(func(ctx context.Context, args []string) (err error) {
		r.key = strings.TrimSpace(r.key)
		if r.Client, err = client.New(r.urls, r.key); err != nil {
			return usagef("--url: %w", err)
		}
		if err = run(ctx, r, args); r.key == "" && client.StatusOf(err) == http.StatusUnauthorized {
			return fmt.Errorf("give an API key with --key or HOPRING_KEY: %w", err)
		}
		return err
	})
	return command
}

// print prints v as JSON if that was asked for, and otherwise calls plain.
func (r *remote) print(v any, plain func()) error {
	if r.json {
		return printJSON(v)
	}
	plain()
	return nil
}
