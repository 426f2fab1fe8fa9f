package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hopring/client"
	"hopring/internal/formats"
	"hopring/internal/wire"
)

// report is the flags of a command that shows clicks.
type report struct {
	client.Span
	csv bool
}

func (o *report) flags(command *cobra.Command) *cobra.Command {
	f := command.Flags()
	f.StringVar(&o.From, "from", "", "the first day, in UTC, such as 2030-12-01")
	f.StringVar(&o.To, "to", "", "the last day")
	f.BoolVar(&o.csv, "csv", false, "print CSV")
	return command
}

// print prints v as JSON or its rows as CSV if either was asked for, and otherwise calls plain.
func (o *report) print(r *remote, v any, rows [][]any, plain func()) error {
	if !o.csv {
		return r.print(v, plain)
	}
	w := csv.NewWriter(os.Stdout)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = formats.Shield(fmt.Sprint(cell))
		}
		_ = w.Write(cells) // Error repeats it.
	}
	w.Flush()
	return w.Error()
}

func linkStatsCommand() *cobra.Command {
	var o report
	var owner string
	command := linkCommand("stats [CODE]", "Show a link's clicks or, with no code, an overview of your links or for an admin all", false,
		func(ctx context.Context, r *remote, ref client.Ref) error {
			if ref.Code == "" {
				return o.overview(ctx, r, owner)
			}
			stats, err := r.Stats(ctx, ref, o.Span)
			if err != nil {
				return err
			}
			return o.printStats(r, stats)
		})
	command.Args = cobra.MaximumNArgs(1)
	command.Flags().StringVar(&owner, "owner", "", "for the overview: only this user's links")
	return o.flags(command)
}

func (o *report) printStats(r *remote, s *client.Stats) error {
	rows := [][]any{{"dimension", "value", "clicks", "bots", "visitors"}, {"total", "", s.Clicks, s.Bots, s.Visitors}}
	perDay := map[string]uint64{}
	for _, d := range s.Days {
		rows, perDay[d.Date] = append(rows, []any{"day", d.Date, d.Clicks, d.Bots, d.Visitors}), d.Clicks
	}
	dimensions := []struct {
		name   string
		counts map[string]uint64
	}{{"variant", s.Variants}, {"referrer", s.Referrers}, {"country", s.Countries}, {"device", s.Devices}, {"browser", s.Browsers}, {"system", s.Systems}}
	for _, d := range dimensions {
		for _, name := range byCount(d.counts) {
			rows = append(rows, []any{d.name, name, d.counts[name], "", ""})
		}
	}
	return o.print(r, s, rows, func() {
		fmt.Printf("%s from an estimated %s, and %s.\n", count(int(s.Clicks), "click"), count(int(s.Visitors), "visitor"), count(int(s.Bots), "bot visit"))
		printDays(perDay)
		for _, d := range dimensions {
			printBars(strings.ToUpper(d.name), byCount(d.counts)[:min(len(d.counts), 10)], d.counts)
		}
	})
}

func byCount(counts map[string]uint64) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}

// printDays draws every day from the first to the last, or every month if that would be too many.
func printDays(perDay map[string]uint64) {
	dates := slices.Sorted(maps.Keys(perDay))
	if len(dates) == 0 {
		return
	}
	first, _ := time.Parse(time.DateOnly, dates[0]) // The API writes them so.
	last, _ := time.Parse(time.DateOnly, dates[len(dates)-1])
	heading, layout := "DAY", time.DateOnly
	if last.After(first.AddDate(0, 2, 0)) {
		heading, layout = "MONTH", "2006-01"
	}
	counts := map[string]uint64{}
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		counts[day.Format(layout)] += perDay[day.Format(time.DateOnly)]
	}
	printBars(heading, slices.Sorted(maps.Keys(counts)), counts)
}

func printBars(heading string, names []string, counts map[string]uint64) {
	const width = 30
	var total, most uint64
	for _, n := range counts {
		total, most = total+n, max(most, n)
	}
	if total == 0 {
		return
	}
	rows := [][]any{{heading, "CLICKS", "SHARE", ""}}
	for _, name := range names {
		n := counts[name]
		rows = append(rows, []any{name, n, percent(float64(n) / float64(total)), strings.Repeat("█", int((n*width+most-1)/most))})
	}
	fmt.Println()
	printTable(rows)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func clicksPerDay(days []wire.OverviewDay) map[string]uint64 {
	perDay := map[string]uint64{}
	for _, d := range days {
		perDay[d.Date] = d.Clicks
	}
	return perDay
}

func (o *report) overview(ctx context.Context, r *remote, owner string) error {
	v, err := r.Overview(ctx, owner, o.Span)
	if err != nil {
		return err
	}
	rows := [][]any{{"date", "clicks", "bots", "created"}}
	for _, d := range v.Days {
		rows = append(rows, []any{d.Date, d.Clicks, d.Bots, d.Created})
	}
	return o.print(r, v, rows, func() {
		fmt.Printf("From %s to %s: %s, %s and %s.\n", v.From, v.To, count(int(v.Clicks), "click"), count(int(v.Bots), "bot visit"), count(int(v.Created), "new link"))
		printDays(clicksPerDay(v.Days))
		top := [][]any{{"TOP LINK", "CLICKS", "DESTINATION"}}
		for _, l := range v.Top {
			top = append(top, []any{l.ShortURL, l.Clicks, l.LongURL})
		}
		if len(v.Top) > 0 {
			fmt.Println()
			printTable(top)
		}
	})
}

func vanityStatsCommand() *cobra.Command {
	var o report
	var environment string
	var limit int
	command := clientCommand(&cobra.Command{
		Use: "stats [PATH] --env E", Short: "Show the clicks by path, with each variant's share, or all about one path such as join/share", Args: cobra.MaximumNArgs(1),
	}, func(ctx context.Context, r *remote, args []string) error {
		if len(args) == 1 {
			stats, err := r.PathStats(ctx, environment, args[0], o.Span)
			if err != nil {
				return err
			}
			return o.printStats(r, stats)
		}
		stats, err := r.VanityStats(ctx, environment, o.Span, limit)
		if err != nil {
			return err
		}
		rows := [][]any{{"PATH", "VARIANT", "CLICKS", "SHARE", "BOTS"}}
		for _, p := range stats.Paths {
			rows = append(rows, []any{p.Path, "", p.Clicks, "", p.Bots})
			for _, v := range p.Variants {
				rows = append(rows, []any{p.Path, v.Name, v.Clicks, percent(v.Share), ""})
			}
		}
		return o.print(r, stats, rows, func() {
			printTable(rows)
			printDays(clicksPerDay(stats.Days))
		})
	})
	command.Flags().IntVar(&limit, "limit", 100, "how many paths, the most clicked first")
	return o.flags(withEnvironment(command, &environment))
}

func printHot(hot *client.Hot) {
	if len(hot.Links) == 0 {
		fmt.Println("No link was visited in the last minute.")
		return
	}
	rows := [][]any{{"HOT IN THE LAST MINUTE", "CLICKS", "BOTS", "SHARD"}}
	for _, l := range hot.Links {
		rows = append(rows, []any{l.URL, l.Clicks, l.Bots, l.Shard})
	}
	printTable(rows)
	rows = [][]any{{"SHARD", "VISITS"}}
	for _, s := range hot.Shards[:min(len(hot.Shards), 16)] {
		rows = append(rows, []any{s.ID, s.Visits})
	}
	fmt.Println()
	printTable(rows)
}
