package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"hopring/test/rig"
)

// job is work on all the data. A command only passes on what REST streams, so the two are timed as one.
type job struct {
	name string
	run  func(*stock)
}

// jobs times each for one link, which may grow only as the data leaves memory.
func (b *bench) jobs(small, large *stock) {
	backups := map[*stock]string{small: filepath.Join(b.TempDir(), "backup"), large: filepath.Join(b.TempDir(), "backup")}
	for _, j := range []job{
		{"Export", func(s *stock) { b.runLong(s.Cluster, "links", "export") }},
		{"A search for text that only the oldest link has", func(s *stock) { b.runLong(s.Cluster, "links", "list", "--limit", "1", "-q", s.rare.url) }},
		{"Backup", func(s *stock) { b.runLong(s.Cluster, "backup", backups[s]) }},
		{"Purge of one link in a hundred", b.purge},
		{"A join", b.join},
	} {
		few := seconds(func() { j.run(small) })
		var many float64
		b.disturbance(large, func() {
			many = seconds(func() { j.run(large) })
			b.compareJob(j.name, small, large, few, many)
		})
	}
	restore := func(s *stock) (took float64) {
		b.scope(func() {
			empty := rig.New(b, b.program).Found("")
			took = seconds(func() { b.runLong(empty, "restore", backups[s]) })
		})
		return took
	}
	b.compareJob("Restore", small, large, restore(small), restore(large))
}

func (b *bench) compareJob(name string, small, large *stock, few, many float64) {
	b.state(name, "s", many, target{})
	b.compare("  for each link", "µs", many*1e6/float64(large.size), "small", few*1e6/float64(small.size), flat)
}

// runLong runs a command for as long as it takes, and drops its output.
func (b *bench) runLong(c *rig.Cluster, args ...string) {
	command := exec.Command(b.program, args...)
	command.Env = c.Env(c.Nodes[0])
	if err := command.Run(); err != nil {
		b.Fatalf("hopring %v: %v\n%s", args, err, c.Nodes[0].Log())
	}
}

// await polls the status for up to half an hour.
func (b *bench) await(s *stock, what string, done func(links uint64, settled bool, nodes int) bool) {
	for end := time.Now().Add(30 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		status, err := s.api.Status(context.Background())
		if b.check(err); done(status.Links, status.Settled, len(status.Nodes)) {
			return
		}
		if time.Now().After(end) {
			b.Fatalf("%s has not ended: %+v", what, status)
		}
	}
}

func (b *bench) purge(s *stock) {
	before := s.Settle().Links
	s.Must("settings", "set", "purge_after", "1s")
	b.await(s, "the purge", func(links uint64, _ bool, _ int) bool { return links == before-uint64(s.size/100) })
	s.Must("settings", "set", "purge_after", "30d")
}

func (b *bench) join(s *stock) {
	joiner := s.Join("")
	b.await(s, "the join", func(_ uint64, settled bool, nodes int) bool { return settled && nodes == 2 })
	b.state(fmt.Sprintf("Peak memory of a node that joins %d links", s.size), "MB", b.peakMB(joiner.PID()), target{most: 600})
}
