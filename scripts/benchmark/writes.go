package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// throughput returns a measurement of writes a second.
func (b *bench) throughput(s store, writers int) func() float64 {
	return func() float64 {
		var done atomic.Int64
		var group errgroup.Group
		start := time.Now()
		for w := range writers {
			group.Go(func() error {
				for ; time.Since(start) < b.duration; done.Add(1) {
					if err := s.write(context.Background(), s.entry(w)); err != nil {
						return err
					}
				}
				return nil
			})
		}
		b.check(group.Wait())
		return float64(done.Load()) / time.Since(start).Seconds()
	}
}

// idle returns a measurement of a member's share of one core, in percent.
func (b *bench) idle(s store) func() float64 {
	return func() float64 {
		before := b.cpu(s.pids()...)
		time.Sleep(b.duration)
		return 100 * (b.cpu(s.pids()...) - before).Seconds() / b.duration.Seconds() / float64(len(s.members))
	}
}

func creates(b *bench) {
	ours, cluster := b.hopringStore()
	theirs := b.etcdStore()
	m := alternate(min(b.rounds, 3), b.idle(ours), b.idle(theirs))
	b.compare("Idle CPU per node", "%", m[0], "etcd", m[1], target{most: 3})
	best, busiest := 0.0, 0
	for _, run := range []struct {
		writers int
		target  target
	}{{1, target{least: 1}}, {64, target{least: 1.5}}, {256, target{least: 2}}} {
		m := alternate(b.rounds, b.throughput(ours, run.writers), b.throughput(theirs, run.writers))
		b.compare(fmt.Sprintf("Creates on three nodes, %d writing", run.writers), "/s", m[0], "etcd", m[1], run.target)
		if m[1] > best {
			best, busiest = m[1], run.writers
		}
	}
	m = alternate(b.rounds, func() float64 {
		return linkCount / seconds(func() { b.seed(cluster, linkCount, nil) })
	}, func() float64 {
		took, _ := b.command(cluster, fmt.Sprint(linkCount, " created"), "links", "import", b.shlinkFile(linkCount))
		return linkCount / took
	}, b.throughput(theirs, busiest))
	b.compare("Batch creates on three nodes", "/s", m[0], "etcd's best", m[2], target{least: 5})
	b.compare("Import into three nodes", "/s", m[1], "etcd's best", m[2], target{least: 5})
}

// gap returns a measurement of the longest time between two acknowledged writes, in
// milliseconds, when etcd's leader gets a signal. etcd drops a write that meets a dead
// leader, so the writer tries the next member after 200 ms.
func (b *bench) gap(signal syscall.Signal) func() float64 {
	const settle, limit = 500 * time.Millisecond, 15 * time.Second
	return func() float64 {
		var longest time.Duration
		b.scope(func() {
			s := b.etcdStore()
			member, start := s.leader(), time.Now()
			victim := s.members[member]
			defer time.AfterFunc(settle, func() { victim.Signal(signal) }).Stop()
			for last, calm := start, start.Add(2*settle); time.Since(calm) < time.Second && time.Since(start) < limit; {
				ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
				err := s.write(ctx, member)
				cancel()
				longest = max(longest, time.Since(last))
				if err != nil {
					member, calm = (member+1)%len(s.members), time.Now().Add(settle)
				} else {
					last = time.Now()
				}
			}
		})
		return float64(longest.Milliseconds())
	}
}

// outage is gap for Hopring. Its writer waits for each write. One that gave up
// would soon hit a shard that kept its leader, and make the gap look short.
func (b *bench) outage(signal syscall.Signal) func() float64 {
	return func() float64 {
		var longest time.Duration
		b.scope(func() {
			s, _ := b.hopringStore()
			leader := s.leader()
			s.members[leader].Signal(signal)
			for start := time.Now(); time.Since(start) < 2*time.Second; {
				sent := time.Now()
				b.check(s.write(context.Background(), (leader+1)%len(s.members)))
				longest = max(longest, time.Since(sent))
			}
		})
		return float64(longest.Milliseconds())
	}
}

func failover(b *bench) {
	for _, run := range []struct {
		name   string
		signal syscall.Signal
		target target
	}{{"kill -9", syscall.SIGKILL, target{most: 0.5}}, {"SIGSTOP", syscall.SIGSTOP, target{most: 1}}} {
		m := alternate(b.rounds, b.outage(run.signal), b.gap(run.signal))
		b.compare("Longest gap in writes after "+run.name+" of a leader", "ms", m[0], "etcd", m[1], run.target)
	}
}
