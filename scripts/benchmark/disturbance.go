package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// Each of the visitors follows a link after each pause, which makes 2,000 redirects a second.
	visitors, pause = 20, 10 * time.Millisecond
	// A feature is used this often for this long, as by a few dozen people at once.
	useEvery, useFor = 100 * time.Millisecond, 2 * time.Second
)

// disturbance reports the redirects' 99th percentile while some work runs, beside that from just before.
func (b *bench) disturbance(s *stock, work func()) {
	before := b.tailDuring(s, func() { time.Sleep(useFor) })
	b.compare("  99th percentile of redirects meanwhile", "ms", b.tailDuring(s, work), "just before", before, target{most: 2})
}

func (b *bench) repeatedly(call func() error) func() {
	return func() {
		for end := time.Now().Add(useFor); time.Now().Before(end); time.Sleep(useEvery) {
			b.check(call())
		}
	}
}

func (b *bench) tailDuring(s *stock, work func()) float64 {
	var mu sync.Mutex
	var times []time.Duration
	var visiting errgroup.Group
	ctx, stop := context.WithCancel(context.Background())
	for i := range visitors {
		visiting.Go(func() error {
			time.Sleep(time.Duration(i) * pause / visitors)
			for ticks := time.Tick(pause); ctx.Err() == nil; <-ticks {
				sent := time.Now()
				if status, _, err := s.api.Visit(context.Background(), "/"+s.visited[rand.IntN(len(s.visited))].code); status != http.StatusFound {
					return fmt.Errorf("a visit got %d, %w", status, err)
				}
				took := time.Since(sent)
				mu.Lock()
				// The visits that a slow one kept from being made would have waited too.
				for ; took > 0; took -= pause {
					times = append(times, took)
				}
				mu.Unlock()
			}
			return nil
		})
	}
	work()
	stop()
	b.check(visiting.Wait())
	slices.Sort(times)
	return times[len(times)*99/100].Seconds() * 1000
}
