package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hopring/client"
	"hopring/internal/wire"
)

func linksCommand() *cobra.Command {
	return group("links", "Create and manage links", createLinkCommand(), getLinkCommand(), updateLinkCommand(), deleteLinkCommand())
}

// linkCommand completes a command whose argument is a link's code.
func linkCommand(use, short string, run func(ctx context.Context, r *remote, ref client.Ref) error) *cobra.Command {
	var domain string
	command := clientCommand(&cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) error {
			return run(ctx, r, client.Ref{Code: args[0], Domain: domain})
		})
	command.Flags().StringVar(&domain, "domain", "", "the link's domain, if not the default one")
	return command
}

// optional is a flag that is sent only if it was given.
func optional[T any](flags *pflag.FlagSet, name string, value *T) wire.Optional[T] {
	return wire.Optional[T]{Given: flags.Changed(name), Value: *value}
}

// fieldFlags adds the flags that create and update share, and returns what reads them.
func fieldFlags(f *pflag.FlagSet) func() client.LinkFields {
	expires := f.String("expires", "", "a date, an RFC 3339 time, or never")
	title := f.String("title", "", "a title")
	tags := f.StringSlice("tags", nil, "tags, comma-separated")
	return func() client.LinkFields {
		return client.LinkFields{ExpirationDate: optional(f, "expires", expires), Title: optional(f, "title", title), Tags: optional(f, "tags", tags)}
	}
}

func createLinkCommand() *cobra.Command {
	var request client.CreateLink
	var fields func() client.LinkFields
	var reuse bool
	command := clientCommand(&cobra.Command{Use: "create URL", Short: "Shorten a URL, and print the short one", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) error {
			request.LongURL, request.LinkFields, request.Reuse = args[0], fields(), &reuse
			link, _, err := r.Create(ctx, request)
			if err != nil {
				return err
			}
			return r.print(link, func() { fmt.Println(printable(link.ShortURL)) })
		})
	f := command.Flags()
	fields = fieldFlags(f)
	f.StringVar(&request.CustomAlias, "alias", "", "the code to use instead of a generated one")
	f.StringVar(&request.Domain, "domain", "", "a registered domain, instead of the default one")
	f.BoolVar(&reuse, "reuse", true, "with no other option, return your earlier link to the same URL")
	return command
}

func getLinkCommand() *cobra.Command {
	return linkCommand("get CODE", "Show a link", func(ctx context.Context, r *remote, ref client.Ref) error {
		return r.printLink(r.Get(ctx, ref))
	})
}

func updateLinkCommand() *cobra.Command {
	var patch func() client.PatchLink
	command := linkCommand("update CODE", "Change what the flags name, and nothing else", func(ctx context.Context, r *remote, ref client.Ref) error {
		return r.printLink(r.Update(ctx, ref, patch()))
	})
	f := command.Flags()
	to, fields := f.String("to", "", "the new destination"), fieldFlags(f)
	patch = func() client.PatchLink { return client.PatchLink{LongURL: optional(f, "to", to), LinkFields: fields()} }
	return command
}

func deleteLinkCommand() *cobra.Command {
	return linkCommand("delete CODE", "Delete a link", func(ctx context.Context, r *remote, ref client.Ref) error { return r.Delete(ctx, ref) })
}

func (r *remote) printLink(l *client.Link, err error) error {
	if err != nil {
		return err
	}
	return r.print(l, func() {
		rows := [][]any{{"Short URL", l.ShortURL}, {"Destination", l.LongURL}}
		add := func(name, value string) {
			if value != "" {
				rows = append(rows, []any{name, value})
			}
		}
		add("Title", l.Title)
		add("Tags", strings.Join(l.Tags, ", "))
		add("Owner", l.Owner)
		add("Created", showTime(&l.CreatedAt))
		add("Expires", showTime(l.ExpirationDate))
		add("Clicks", fmt.Sprint(l.Clicks))
		printTable(rows)
	})
}

func showTime(t *time.Time) string {
	if t == nil {
		return "never"
	}
	return t.Format(time.RFC3339)
}
