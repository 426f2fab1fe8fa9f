// Command benchmark is what scripts/bench runs. It is a module of its own, to keep etcd's client out of the product.
//
// Invariant: a ratio is of medians from rounds that alternate within one run.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

type section struct {
	name string
	run  func(*bench)
}

var sections = []section{
	{"redirects", redirects},
	{"cluster-reads", clusterReads},
	{"creates", creates},
	{"failover", failover},
	{"options", options},
	{"vanity", vanity},
	{"analytics", analytics},
	{"imports", imports},
	{"scale", scale},
}

// bench is one run. It stands in for a test where the rig wants one.
type bench struct {
	program  string
	rounds   int
	duration time.Duration
	// large is how many links the large cluster of scale has.
	large int

	cleanups []func()
	rows     []string
	missed   bool
}

func main() {
	if len(os.Args) == 4 && os.Args[1] == "ceiling" {
		serveCeiling(os.Args[2], os.Args[3])
	}
	if len(os.Args) == 4 && os.Args[3] == "chart" {
		drawChart(os.Stdin, os.Stdout)
		return
	}
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	b := &bench{}
	flag.StringVar(&b.program, "hopring", "", "the program to measure")
	flag.IntVar(&b.rounds, "rounds", 5, "rounds of each measurement")
	flag.IntVar(&b.large, "links", 10_000_000, "the links of the large cluster in scale")
	length := flag.Int("seconds", 5, "the length of a round")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "scripts/bench [flags] [%s]\nscripts/bench chart < OUTPUT > FILE.svg\n", strings.Join(names, "|"))
		flag.PrintDefaults()
	}
	flag.Parse()
	b.duration = time.Duration(*length) * time.Second
	if slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(names, name) }) {
		flag.Usage()
		os.Exit(2)
	}
	for _, s := range sections {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			fmt.Fprintln(os.Stderr, "==", s.name)
			b.scope(func() { s.run(b) })
		}
	}
	fmt.Printf("%d cores, %s; medians of %d rounds of %v\n\n", runtime.NumCPU(), runtime.Version(), b.rounds, b.duration)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEASURE\tHOPRING\tAGAINST\tRATIO\tTARGET\n"+strings.Join(b.rows, "\n"))
	if table.Flush() != nil || b.missed {
		os.Exit(1)
	}
}

// scope runs f, and then stops and removes what it started.
func (b *bench) scope(f func()) {
	before := len(b.cleanups)
	f()
	b.cleanUpTo(before)
}

func (b *bench) cleanUpTo(n int) {
	for _, cleanup := range slices.Backward(b.cleanups[n:]) {
		cleanup()
	}
	b.cleanups = b.cleanups[:n]
}

func (*bench) Helper()            {}
func (b *bench) Cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

func (b *bench) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "benchmark: "+format+"\n", args...)
	b.cleanUpTo(0)
	os.Exit(1)
}

func (b *bench) TempDir() string {
	dir, err := os.MkdirTemp("", "bench")
	b.check(err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (b *bench) check(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

// alternate takes each measurement in turn for some rounds, and returns their medians.
func alternate(rounds int, measurements ...func() float64) []float64 {
	samples := make([][]float64, len(measurements))
	for range rounds {
		for i, measure := range measurements {
			samples[i] = append(samples[i], measure())
		}
	}
	medians := make([]float64, len(samples))
	for i, s := range samples {
		fmt.Fprintf(os.Stderr, "   %.1f\n", s)
		slices.Sort(s)
		medians[i] = s[len(s)/2]
	}
	return medians
}

// target is a bound on a ratio or a figure. The zero target is none.
type target struct{ least, most float64 }

func (b *bench) judge(value float64, t target) string {
	text, met := "", true
	switch {
	case t.least > 0:
		text, met = fmt.Sprint("≥ ", t.least), value >= t.least
	case t.most > 0:
		text, met = fmt.Sprint("≤ ", t.most), value <= t.most
	}
	if !met {
		b.missed = true
		text += " MISSED"
	}
	return text
}

// compare reports a figure beside another's.
func (b *bench) compare(what, unit string, ours float64, peer string, theirs float64, t target) {
	b.add(fmt.Sprintf("%s\t%s %s\t%s: %s %s\t%.2f\t%s", what, figure(ours), unit, peer, figure(theirs), unit, ours/theirs, b.judge(ours/theirs, t)))
}

// state reports a figure that has no peer.
func (b *bench) state(what, unit string, value float64, t target) {
	b.add(fmt.Sprintf("%s\t%s %s\t\t\t%s", what, figure(value), unit, b.judge(value, t)))
}

// add also shows the row at once, since a run is long.
func (b *bench) add(row string) {
	fmt.Fprintln(os.Stderr, row)
	b.rows = append(b.rows, row)
}

func seconds(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

// latency returns a measurement of one call's mean time, in milliseconds.
func (b *bench) latency(call func() error) func() float64 {
	return func() float64 {
		calls, start := 0, time.Now()
		for ; time.Since(start) < 200*time.Millisecond; calls++ {
			b.check(call())
		}
		return time.Since(start).Seconds() * 1000 / float64(calls)
	}
}

func figure(v float64) string {
	if v >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	if v < 1 {
		return fmt.Sprintf("%.2f", v)
	}
	return fmt.Sprintf("%.1f", v)
}
