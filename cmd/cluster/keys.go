package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"hopring/client"
)

func keysCommand() *cobra.Command {
	var request client.CreateKey
	create := clientCommand(&cobra.Command{Use: "create NAME", Short: "Make an API key, and print it this once", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) error {
			request.Name = args[0]
			return r.printKey(r.CreateKey(ctx, request))
		})
	create.Flags().BoolVar(&request.ReadOnly, "read-only", false, "a key that can change nothing")
	list := clientCommand(&cobra.Command{Use: "list", Short: "List API keys"}, func(ctx context.Context, r *remote, _ []string) error {
		keys, err := r.Keys(ctx, request.User)
		return printAll(r, items(keys, err), 0, []any{"ID", "USER", "READ-ONLY", "CREATED", "NAME"}, func(k client.Key) []any {
			return []any{k.ID, k.User, k.ReadOnly, showTime(&k.CreatedAt), k.Name}
		})
	})
	for _, command := range []*cobra.Command{create, list} {
		command.Flags().StringVar(&request.User, "user", "", "for an admin: another user")
	}
	revoke := clientCommand(&cobra.Command{Use: "revoke ID", Short: "End an API key on every node", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) error { return r.RevokeKey(ctx, args[0]) })
	return group("keys", "Manage API keys", create, list, revoke, recoverCommand())
}

func recoverCommand() *cobra.Command {
	var secretFile string
	command := clientCommand(&cobra.Command{Use: "recover", Short: "Make a new admin key with the cluster secret, from HOPRING_SECRET or --secret-file"},
		func(ctx context.Context, r *remote, _ []string) error {
			secret, err := readSecret(secretFile)
			if err != nil {
				return usage{err}
			}
			if secret == "" {
				return usagef("give the cluster secret in HOPRING_SECRET or with --secret-file")
			}
			return r.printKey(r.RecoverKey(ctx, secret))
		})
	command.Flags().StringVar(&secretFile, "secret-file", "", "a file with the nodes' shared secret")
	return command
}

func (r *remote) printKey(key *client.Key, err error) error {
	if err != nil {
		return err
	}
	return r.print(key, func() {
		say("Key %s for %s. Keep it now; it cannot be shown again.", key.ID, key.User)
		fmt.Println(key.Key)
	})
}
