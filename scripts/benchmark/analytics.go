package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"hopring/client"
	"hopring/internal/datadir"
	"hopring/test/rig"
)

func analytics(b *bench) {
	ctx := context.Background()
	b.scope(func() {
		const days, perDay = 365, 27_400
		c := rig.New(b, b.program).Found("a", "b", "c")
		c.Must("restore", rig.PastClicks(c, "year", days, perDay))
		api := c.Client(c.Nodes[0])
		m := alternate(b.rounds, b.latency(func() error {
			stats, err := api.Stats(ctx, client.Ref{Code: "year"}, client.Span{From: "2000-01-01"})
			if err == nil && (stats.Clicks != days*perDay || len(stats.Days) != days) {
				return fmt.Errorf("%d clicks on %d days", stats.Clicks, len(stats.Days))
			}
			return err
		}), b.latency(func() error { c.Must("links", "stats", "year"); return nil }),
			b.latency(func() error { _, err := api.Overview(ctx, "", client.Span{From: "2000-01-01"}); return err }))
		b.state("A year's stats of a link with ten million clicks", "ms", m[0], target{most: 50})
		b.state("  through `hopring links stats`", "ms", m[1], target{})
		b.state("A year's overview", "ms", m[2], target{})
		b.state("Disk for a day of 27,400 clicks", "KB", b.stateBytes(c.Nodes[0])/days/1000, target{})
	})

	c := rig.New(b, b.program).Found("a", "b", "c")
	links := b.seed(c, linkCount, nil)
	before := b.stateBytes(c.Nodes[0])
	c.Nodes[0].Start()
	c.Settle()
	// How long after the last visit every click is in the totals.
	lag := func(some []pair, rounds int) func() float64 {
		return func() float64 {
			api := c.Client(c.Nodes[0])
			clicks := func() uint64 {
				o, err := api.Overview(ctx, "", client.Span{})
				b.check(err)
				return o.Clicks
			}
			want := clicks() + uint64(rounds*len(some))
			b.visitAll(c, some, rounds)
			return seconds(func() {
				for clicks() != want {
					time.Sleep(20 * time.Millisecond)
				}
			})
		}
	}
	heavy := lag(links, 3)()
	b.state("Disk for a link's first day of three clicks", "B", (b.stateBytes(c.Nodes[0])-before)/linkCount, target{})
	c.Nodes[0].Start()
	c.Settle()
	b.state("Clicks are in after a heavy load: 100,000 links, flat out", "s", heavy, target{most: 15})
	b.state("  after a light one: 100 links", "s", alternate(b.rounds, lag(links[:100], 10))[0], target{most: 3})
}

// stateBytes stops a node and returns the size of its state's tables. Starting it once more moves its log into them.
func (b *bench) stateBytes(n *rig.Node) (size float64) {
	n.Stop(b)
	n.Start().Await("ready").Stop(b)
	b.check(filepath.WalkDir(filepath.Join(n.Data, datadir.State), func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); filepath.Ext(path) == ".sst" {
			size += float64(info.Size())
		}
		return err
	}))
	return size
}
