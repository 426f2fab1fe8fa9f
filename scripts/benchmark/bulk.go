package main

import (
	"os"
	"path/filepath"
	"time"

	"hopring/test/rig"
)

const manyLinks = 1_000_000

func seconds(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

// bulk times the jobs that touch all the data.
func bulk(b *bench) {
	c := rig.New(b, b.program).Found("")
	b.seed(c, manyLinks, nil)

	var joiner *rig.Node
	b.state("A new node takes a copy of a million links", "s", seconds(func() {
		joiner = c.Join("").Await("ready")
		c.Settle()
	}), target{most: 30})
	b.state("  its peak memory", "MB", b.peakMB(joiner.PID()), target{most: 600})
	if status := c.Settle(); status.Links != manyLinks || status.Nodes[1].Shards != len(status.Shards) {
		b.Fatalf("the copy is not whole: %+v", status)
	}

	file := filepath.Join(b.TempDir(), "backup")
	b.state("Backup of a million links", "s", seconds(func() { c.Must("backup", file) }), target{})
	info, err := os.Stat(file)
	b.check(err)
	b.state("  its size", "MB", float64(info.Size())/1e6, target{})
	b.state("Removing a node that holds a million links", "s", seconds(func() { c.Must("remove", joiner.Name, "--force") }), target{})
	empty := rig.New(b, b.program).Found("a", "b", "c")
	b.state("Restore of a million links into three nodes", "s", seconds(func() { empty.Must("restore", file) }), target{})
}
