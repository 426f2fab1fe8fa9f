// Package limit rations what one client may do on one node.
//
// Invariant: memory is fixed however many clients come, and a flood of new ones never resets another's count.
package limit

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"hopring/internal/settings"
)

// buckets is how many counts a table has. Clients share one only by a chance that they cannot steer.
const buckets = 1 << 17

var seed = maphash.MakeSeed()

// Exceeded says when to try again.
type Exceeded struct {
	What  string
	After time.Duration
}

// Seconds is After for a Retry-After header.
func (e *Exceeded) Seconds() int { return int(e.After/time.Second) + 1 }

func (e *Exceeded) Error() string {
	return fmt.Sprintf("too many %s; try again in %d s", e.What, e.Seconds())
}

// Table counts one kind of event by client.
type Table struct {
	// What names the events in a refusal.
	What    string
	current atomic.Pointer[counts]
}

type counts struct {
	rate     settings.Rate
	limiters [buckets]atomic.Pointer[rate.Limiter]
}

// bucket returns a client's count, which has one in so many shares of the rate.
func (t *Table) bucket(r settings.Rate, client []byte, shares int) *rate.Limiter {
	c := t.current.Load()
	if c == nil || c.rate != r {
		t.current.CompareAndSwap(c, &counts{rate: r})
		c = t.current.Load()
	}
	slot := &c.limiters[maphash.Bytes(seed, client)%buckets]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, rate.NewLimiter(rate.Limit(float64(r.Count)/float64(shares)/r.Per.Seconds()), max(r.Count/shares, 1)))
	}
	return slot.Load()
}

func (t *Table) exceeded(b *rate.Limiter) error {
	return &Exceeded{t.What, time.Duration(max(1-b.Tokens(), 0) / float64(b.Limit()) * float64(time.Second))}
}

// Take counts one event, or refuses it.
func (t *Table) Take(r settings.Rate, client []byte) error {
	if r.Count == 0 {
		return nil
	}
	if b := t.bucket(r, client, 1); !b.Allow() {
		return t.exceeded(b)
	}
	return nil
}

// Charge counts n events that have been allowed already. The client waits out what it owes.
func (t *Table) Charge(r settings.Rate, client []byte, n int) {
	for ; n > 0 && r.Count > 0; n -= r.Count {
		t.bucket(r, client, 1).ReserveN(time.Now(), min(n, r.Count))
	}
}

// Guess runs check in its turn at the gate, unless the subject has had too many wrong
// guesses. One client gets half of them, so it cannot lock the others out by itself.
func (t *Table) Guess(r settings.Rate, subject, client []byte, gate *Gate, check func() bool) (right bool, err error) {
	var counts []*rate.Limiter
	if r.Count > 0 {
		counts = []*rate.Limiter{t.bucket(r, subject, 1), t.bucket(r, slices.Concat(subject, client), 2)}
	}
	refusal := func() error {
		for _, b := range counts {
			if b.Tokens() < 1 {
				return t.exceeded(b)
			}
		}
		return nil
	}
	if err := refusal(); err != nil {
		return false, err
	}
	// Looked at again after the wait, or a burst of guesses would all get in before the first was counted.
	busy := gate.Do(func() {
		if err = refusal(); err != nil {
			return
		}
		if right = check(); !right {
			for _, b := range counts {
				b.Reserve()
			}
		}
	})
	return right, cmp.Or(busy, err)
}
