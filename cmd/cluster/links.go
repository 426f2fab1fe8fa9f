package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"hopring/client"
)

func linksCommand() *cobra.Command {
	return group("links", "Create and manage links",
		createLinkCommand(), getLinkCommand(), listLinksCommand(), updateLinkCommand(), deleteLinkCommand(), historyCommand(), linkStatsCommand(), qrCommand(),
		importCommand(), exportCommand())
}

// linkCommand completes a command whose argument is a link's code or short URL.
func linkCommand(use, short string, changes bool, run func(ctx context.Context, r *remote, ref client.Ref) error) *cobra.Command {
	var ref client.Ref
	command := clientCommand(&cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1)}, func(ctx context.Context, r *remote, args []string) error {
		if len(args) == 0 {
			return run(ctx, r, ref)
		}
		ref.Code = args[0]
		// No code has a colon, so this is what create printed.
		if short, err := url.Parse(args[0]); err == nil && short.Host != "" {
			domains, err := r.Domains(ctx)
			if err != nil {
				return err
			}
			for _, d := range domains {
				if strings.EqualFold(d.Name, short.Hostname()) {
					ref.Domain = d.Name
				}
			}
			ref.Code = strings.Trim(short.Path, "/")
		}
		if ref.Code == "" {
			return usagef("give a link's code or its short URL")
		}
		return run(ctx, r, ref)
	})
	command.Flags().StringVar(&ref.Domain, "domain", "", "the link's domain, if not the default one")
	if changes {
		command.Flags().StringVar(&ref.IfMatch, "if-match", "", "refuse unless the link still has this ETag")
	}
	return command
}

func createLinkCommand() *cobra.Command {
	var request client.CreateLink
	var fields func() (client.LinkFields, error)
	command := clientCommand(&cobra.Command{Use: "create URL", Short: "Shorten a URL, and print the short one", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) (err error) {
			request.LongURL = args[0]
			if request.LinkFields, err = fields(); err != nil {
				return err
			}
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
	request.Reuse = f.Bool("reuse", true, "with no other option, return your earlier link to the same URL")
	return command
}

func getLinkCommand() *cobra.Command {
	return linkCommand("get CODE", "Show a link", false, func(ctx context.Context, r *remote, ref client.Ref) error {
		return r.printLink(r.Get(ctx, ref))
	})
}

func listLinksCommand() *cobra.Command {
	var filter client.Filter
	command := clientCommand(&cobra.Command{Use: "list", Short: "List your links, or all for an admin, newest first"}, func(ctx context.Context, r *remote, _ []string) error {
		if filter.PageSize < 0 {
			return usagef("--limit must not be negative")
		}
		return printAll(r, r.Links(ctx, filter), filter.PageSize, []any{"SHORT URL", "CLICKS", "CREATED", "OWNER", "DESTINATION"}, func(l client.Link) []any {
			return []any{l.ShortURL, l.Clicks, l.CreatedAt.Format(time.DateOnly), l.Owner, l.LongURL}
		})
	})
	command.Flags().IntVar(&filter.PageSize, "limit", 50, "how many to print; 0 for all")
	filterFlags(command, &filter)
	return command
}

func filterFlags(command *cobra.Command, filter *client.Filter) {
	f := command.Flags()
	f.StringVarP(&filter.Text, "search", "q", "", "text in the code, destination, title or tags")
	f.StringVar(&filter.Tag, "tag", "", "only those with this tag")
	f.StringVar(&filter.URL, "to", "", "only those with this destination")
	f.StringVar(&filter.Owner, "owner", "", "only this user's")
	f.StringVar(&filter.Domain, "domain", "", "only this domain's")
}

func updateLinkCommand() *cobra.Command {
	var patch func() (client.PatchLink, error)
	command := linkCommand("update CODE", "Change what the flags name, and nothing else; an empty value clears", true, func(ctx context.Context, r *remote, ref client.Ref) error {
		p, err := patch()
		if err != nil {
			return err
		}
		return r.printLink(r.Update(ctx, ref, p))
	})
	f := command.Flags()
	to, fields := f.String("to", "", "the new destination"), fieldFlags(f)
	patch = func() (p client.PatchLink, err error) {
		p.LongURL = optional(f, "to", to)
		p.LinkFields, err = fields()
		return p, err
	}
	return command
}

func deleteLinkCommand() *cobra.Command {
	return linkCommand("delete CODE", "Delete a link", true, func(ctx context.Context, r *remote, ref client.Ref) error { return r.Delete(ctx, ref) })
}

func historyCommand() *cobra.Command {
	return linkCommand("history CODE", "Show who changed a link, when and how", false, func(ctx context.Context, r *remote, ref client.Ref) error {
		changes, err := r.History(ctx, ref)
		if err != nil {
			return err
		}
		return r.print(changes, func() {
			rows := [][]any{{"WHEN", "WHO", "WHAT"}}
			for _, c := range changes {
				if len(c.Fields) == 0 {
					rows = append(rows, []any{showTime(&c.At), c.User, c.Action})
				}
				for _, f := range c.Fields {
					rows = append(rows, []any{showTime(&c.At), c.User, fmt.Sprintf("%s: %s → %s", f.Field, compact(f.From), compact(f.To))})
				}
			}
			printTable(rows)
		})
	})
}

func qrCommand() *cobra.Command {
	var format, output string
	var size int
	command := linkCommand("qr CODE", "Write a QR code of a link", false, func(ctx context.Context, r *remote, ref client.Ref) error {
		if format == "" && strings.HasSuffix(strings.ToLower(output), ".svg") {
			format = "svg"
		}
		if output == "" && format != "svg" && term.IsTerminal(int(os.Stdout.Fd())) {
			return usagef("a PNG would garble the terminal; name a file with --output")
		}
		picture, err := r.QR(ctx, ref, format, size)
		switch {
		case err != nil:
		case output != "":
			err = os.WriteFile(output, picture, 0o644)
		default:
			_, err = os.Stdout.Write(picture)
		}
		return err
	})
	f := command.Flags()
	f.StringVar(&format, "format", "", "png or svg (default: by the file's name, else png)")
	f.StringVarP(&output, "output", "o", "", "the file to write, instead of standard output")
	f.IntVar(&size, "size", 512, "the least width, in pixels")
	return command
}

func (r *remote) printLink(l *client.Link, err error) error {
	if err != nil {
		return err
	}
	return r.print(l, func() {
		var rows [][]any
		add := func(shown bool, name string, value any) {
			if shown {
				rows = append(rows, []any{name, value})
			}
		}
		add(true, "Short URL", l.ShortURL)
		add(true, "Destination", l.LongURL)
		for _, rule := range l.Rules {
			add(true, "Rule", compact(rule))
		}
		for _, v := range l.Variants {
			add(true, "Variant", fmt.Sprintf("%s=%d:%s", v.Name, v.Weight, v.To))
		}
		add(l.Title != "", "Title", l.Title)
		add(len(l.Tags) > 0, "Tags", strings.Join(l.Tags, ", "))
		add(l.Disabled, "Disabled", "yes")
		add(l.HasPassword, "Password", "yes")
		add(l.RedirectStatus != 302, "Status", l.RedirectStatus)
		add(!l.ForwardQuery, "Visitor's query", "dropped")
		add(l.MaxVisits != nil, "Visits", fmt.Sprint(l.Visits, " of ", compact(l.MaxVisits)))
		add(true, "Owner", l.Owner)
		add(true, "Created", showTime(&l.CreatedAt))
		add(l.StartsAt != nil, "Starts", showTime(l.StartsAt))
		add(true, "Expires", showTime(l.ExpirationDate))
		add(true, "Clicks", l.Clicks)
		add(true, "ETag", l.ETag)
		printTable(rows)
	})
}

func showTime(t *time.Time) string {
	if t == nil {
		return "never"
	}
	return t.Format(time.RFC3339)
}
