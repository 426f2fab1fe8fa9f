package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"hopring/internal/load"
)

func loadCommand() *cobra.Command {
	var cfg load.Config
	var mix, distribution string
	command := clientCommand(&cobra.Command{
		Use: "load", Short: "Load-test a cluster, and check every answer",
		Long: "Seed links, drive redirects and creates over every node in --url, read back each link that was acknowledged, and remove them.\n" +
			"It exits 1 on any wrong answer or lost link. Ctrl-C ends the run early, and it still checks and cleans up.",
	}, func(ctx context.Context, r *remote, _ []string) error {
		if distribution != "zipf" && distribution != "uniform" {
			return usagef("--distribution takes zipf or uniform, not %q", distribution)
		}
		reads, writes, _ := strings.Cut(mix, ":")
		cfg.Reads, cfg.Writes = share(reads), share(writes)
		cfg.URLs, cfg.Key, cfg.Uniform = r.urls, r.key, distribution == "uniform"
		if err := cfg.Check(); err != nil {
			return usage{err}
		}
		return runLoad(ctx, r, cfg)
	})
	f := command.Flags()
	f.IntVar(&cfg.Links, "links", 10_000, "how many links to seed")
	f.DurationVar(&cfg.Duration, "duration", 10*time.Second, "how long to drive traffic")
	f.IntVar(&cfg.Workers, "workers", 64, "how many requests at once")
	f.StringVar(&mix, "mix", "100:1", "redirects to creates")
	f.StringVar(&distribution, "distribution", "zipf", "how links are picked: zipf or uniform")
	f.Float64Var(&cfg.Rate, "rate", 0, "requests a second, with latency counted from when each was due (default: flat out)")
	f.BoolVar(&cfg.Keep, "keep", false, "leave the links, tagged "+load.Tag)
	return command
}

// share reads one side of a mix, or returns -1.
func share(text string) int {
	n, err := strconv.ParseUint(text, 10, 20)
	if err != nil {
		return -1
	}
	return int(n)
}

func runLoad(ctx context.Context, r *remote, cfg load.Config) error {
	var bar *progressbar.ProgressBar
	finish := func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
	cfg.Phase = func(name string, steps int) func(int) {
		finish()
		bar = newBar(name, int64(steps))
		return func(n int) { _ = bar.Add(n) }
	}
	report, err := load.Run(ctx, cfg)
	if finish(); err != nil {
		return err
	}
	if err := r.print(report, func() { printReport(report) }); err != nil {
		return err
	}
	return report.Err()
}

func printReport(report *load.Report) {
	row := func(name string, f load.Figures) []any {
		row := []any{name, f.OK, f.Failed, f.Unsent, fmt.Sprintf("%.0f", f.PerSecond)}
		for _, ms := range []float64{f.P50, f.P90, f.P99, f.P999, f.Max} {
			row = append(row, fmt.Sprintf("%.2f ms", ms))
		}
		return row
	}
	printTable([][]any{{"", "OK", "FAILED", "UNSENT", "PER SECOND", "P50", "P90", "P99", "P99.9", "MAX"}, row("redirects", report.Reads), row("creates", report.Writes)})
	fmt.Printf("\nRead back %d links: %d lost. %d wrong answers.\n", report.Checked, report.Lost, report.Wrong)
	if report.LeftBehind > 0 {
		fmt.Printf("%d links could not be removed; they are tagged %s, and expire in two days.\n", report.LeftBehind, load.Tag)
	}
	for _, example := range report.Examples {
		fmt.Println(" ", printable(example))
	}
}
