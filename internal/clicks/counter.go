// Package clicks counts visits in memory. It does no I/O.
//
// Invariants: counting never blocks on anything but a short lock; each click is drained once, or counted as dropped.
package clicks

import (
	"sync"
	"sync/atomic"
)

// maxWaiting bounds the links that can have clicks waiting between two drains.
const maxWaiting = 1 << 20

// Link names one link: a key, and which of the links that were ever under it.
type Link struct {
	Key   string
	Nonce uint32
}

// Counter holds one link's clicks since the last drain. It lives in the link's cache entry, so a click needs no lookup.
type Counter struct {
	Link
	count atomic.Uint32
}

// Buffer knows which counters have clicks.
type Buffer struct {
	mu      sync.Mutex
	waiting []*Counter
	spare   []*Counter
	Dropped atomic.Uint64
}

// Add counts one click.
func (b *Buffer) Add(c *Counter) {
	if c.count.Add(1) > 1 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) < maxWaiting {
		b.waiting = append(b.waiting, c)
	} else {
		b.Dropped.Add(uint64(c.count.Swap(0)))
	}
}

// Waiting returns how many counters have clicks.
func (b *Buffer) Waiting() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiting)
}

// Drain hands over the clicks so far. Only one goroutine at a time may call it.
func (b *Buffer) Drain(take func(Link, uint64)) {
	b.mu.Lock()
	counters := b.waiting
	b.waiting = b.spare
	b.mu.Unlock()
	for _, c := range counters {
		take(c.Link, uint64(c.count.Swap(0)))
	}
	clear(counters)
	b.spare = counters[:0]
}
