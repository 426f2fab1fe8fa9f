package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"hopring/client"
	"hopring/internal/auth"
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
		r.key = auth.Trim(r.key)
		if r.Client, err = client.New(r.urls, r.key); err != nil {
			return usagef("--url: %w", err)
		}
		if err = run(ctx, r, args); r.key == "" && client.StatusOf(err) == http.StatusUnauthorized && strings.Contains(err.Error(), "Bearer") {
			return errors.New("this needs an API key in HOPRING_KEY or --key; `hopring dev` prints the first, and `hopring serve` leaves it in DIR/admin.key")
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

// printAll prints up to limit items, or all if that is zero, as a table or a JSON array. It holds only a few at a time.
func printAll[T any](r *remote, all iter.Seq2[T, error], limit int, heading []any, row func(T) []any) error {
	var rows [][]any
	if heading != nil {
		rows = append(rows, heading)
	}
	out, count := bufio.NewWriter(os.Stdout), 0
	for item, err := range all {
		if err != nil {
			return err
		}
		switch count++; {
		case r.json && count == 1:
			fmt.Fprint(out, "[\n", compact(item))
		case r.json:
			fmt.Fprint(out, ",\n", compact(item))
		default:
			if rows = append(rows, row(item)); len(rows) > 1000 {
				printTable(rows)
				rows = rows[:0]
			}
		}
		if count == limit {
			break
		}
	}
	switch {
	case !r.json:
		printTable(rows)
	case count == 0:
		fmt.Fprintln(out, "[]")
	default:
		fmt.Fprintln(out, "\n]")
	}
	return out.Flush()
}

// items lets printAll print a list that came in one piece.
func items[T any](list []T, err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err != nil {
			list = make([]T, 1)
		}
		for _, item := range list {
			if !yield(item, err) {
				return
			}
		}
	}
}
