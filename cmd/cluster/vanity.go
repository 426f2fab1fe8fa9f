package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hopring/client"
)

func vanityCommand() *cobra.Command {
	return group("vanity", "Check, release and roll back marketing's vanity URLs",
		environmentCommand(),
		clientCommand(&cobra.Command{Use: "list", Short: "List the environments, with what is live and what is waiting"}, func(ctx context.Context, r *remote, _ []string) error {
			environments, err := r.Environments(ctx)
			if err != nil {
				return err
			}
			return r.print(environments, func() { printEnvironments(environments...) })
		}),
		clientCommand(&cobra.Command{Use: "remove NAME", Short: "Remove an environment; its hosts answer 404", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, r *remote, args []string) error { return r.RemoveEnvironment(ctx, args[0]) }),
		checkCommand(), pullCommand(), pushCommand(), diffCommand(), vanityHistoryCommand(), testCommand(),
		promoteCommand(), cancelCommand(), rollbackCommand(), refreshCommand(), vanityStatsCommand())
}

// withEnvironment gives a command the flag that names its environment.
func withEnvironment(command *cobra.Command, name *string) *cobra.Command {
	command.Flags().StringVar(name, "env", "", "the environment")
	_ = command.MarkFlagRequired("env") // It fails only for a flag that is not there.
	return command
}

func environmentCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "env NAME", Short: "Make an environment, or change what the flags name", Args: cobra.ExactArgs(1),
		Example: "  hopring vanity env prod --domain example.com --target https://welcome.example.com --no-code goto,sms",
	}
	var fields client.SetEnvironment
	f := command.Flags()
	f.StringVar(&fields.Domain, "domain", "", "what the file's subdomains are under")
	f.StringVar(&fields.Target, "target", "", "the URL that queries go to")
	f.StringVar(&fields.Poll, "poll", "", "how often the source is asked (default 1m)")
	noCode := f.StringSlice("no-code", nil, "the subdomains that need no registration code")
	source := f.String("source", "", "the file's URL on a content server; empty removes it")
	delay := f.String("delay", "", "how long a change in the source waits, such as 0s or 30m; without one it waits for refresh")
	return clientCommand(command, func(ctx context.Context, r *remote, args []string) (err error) {
		fields.NoCode, fields.Source, fields.Delay = optional(f, "no-code", noCode), clearable(f, "source", source), clearable(f, "delay", delay)
		var e *client.Environment
		if compact(fields) == "{}" {
			e, err = r.Environment(ctx, args[0])
		} else {
			e, err = r.SetEnvironment(ctx, args[0], fields)
		}
		if err != nil {
			return err
		}
		return r.print(e, func() { printEnvironments(*e) })
	})
}

func printEnvironments(environments ...client.Environment) {
	rows := [][]any{{"NAME", "VERSION", "PATHS", "DOMAIN", "TARGET", "NO CODE"}}
	var notes []string
	for _, e := range environments {
		rows = append(rows, []any{e.Name, showVersion(e.Version), e.Paths, e.Domain, e.Target, cmp.Or(strings.Join(e.NoCode, ","), "-")})
		if s := e.Source; s != nil {
			when := "waits for refresh"
			if s.Delay != nil {
				when = "goes live after " + *s.Delay
			}
			notes = append(notes, fmt.Sprintf("%s asks %s every %s, and a change %s.", e.Name, s.URL, s.Poll, when))
			if s.Failure != "" {
				notes = append(notes, fmt.Sprintf("That source has been failing since %s: %s.", showTime(s.FailingSince), s.Failure))
			}
		}
		for _, p := range e.Pending {
			when := "on refresh"
			if p.Due != nil {
				when = "at " + showTime(p.Due)
			}
			notes = append(notes, fmt.Sprintf("Version %d from %s goes live in %s %s.", p.Version, cmp.Or(p.From, "the source"), e.Name, when))
		}
	}
	printTable(rows)
	for _, note := range notes {
		fmt.Println(printable(note))
	}
}

func showVersion(number uint64) string {
	if number == 0 {
		return "-"
	}
	return fmt.Sprint(number)
}

func vanityHistoryCommand() *cobra.Command {
	var environment string
	return withEnvironment(clientCommand(&cobra.Command{Use: "history --env E", Short: "Show who changed what and when; `diff` compares any two versions"},
		func(ctx context.Context, r *remote, _ []string) error {
			return printAll(r, items(r.VanityHistory(ctx, environment)), 0, []any{"WHEN", "WHO", "WHAT", "VERSION", "REPLACED", "NOTE"}, func(e client.VanityEvent) []any {
				if e.Due != nil {
					e.Note = strings.TrimSuffix("due "+showTime(e.Due)+", "+e.Note, ", ")
				}
				return []any{showTime(&e.At), cmp.Or(e.User, "-"), e.Action, showVersion(e.Version), showVersion(e.Replaced), e.Note}
			})
		}), &environment)
}

func testCommand() *cobra.Command {
	return clientCommand(&cobra.Command{Use: "test URL", Short: "Say where a URL goes and why; exit 1 if it goes nowhere", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) error {
			t, err := r.TestURL(ctx, args[0])
			if err != nil {
				return err
			}
			err = r.print(t, func() {
				var rows [][]any
				if t.Status != 0 {
					rows = append(rows, []any{"Answer", strings.TrimSpace(fmt.Sprint(t.Status, " ", t.Location))})
				}
				for _, v := range t.Variants {
					rows = append(rows, []any{fmt.Sprintf("Variant %s, weight %d", v.Name, v.Weight), v.To})
				}
				if t.Code != "" {
					rows = append(rows, []any{"Code", t.Code})
				}
				printTable(append(rows, []any{"Why", t.Reason}))
			})
			if err == nil && t.Status != 302 {
				return fmt.Errorf("%s does not redirect", args[0])
			}
			return err
		})
}
