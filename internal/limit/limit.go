// Package limit rations what one client may do on one node.
//
// Invariant: memory is fixed however many clients come, and a flood of new ones never resets another's count.
package limit

import (
	"fmt"
	"hash/maphash"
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
	limiters [buckets]atomic.Pointer[bucket]
}

type bucket struct {
	*rate.Limiter
	// trying counts the guesses that are being checked.
	trying atomic.Int64
}

func (t *Table) bucket(r settings.Rate, client []byte) *bucket {
	c := t.current.Load()
	if c == nil || c.rate != r {
		t.current.CompareAndSwap(c, &counts{rate: r})
		c = t.current.Load()
	}
	slot := &c.limiters[maphash.Bytes(seed, client)%buckets]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, &bucket{Limiter: rate.NewLimiter(rate.Limit(float64(r.Count)/r.Per.Seconds()), r.Count)})
	}
	return slot.Load()
}

func (t *Table) exceeded(b *bucket, need float64) error {
	return &Exceeded{t.What, time.Duration(max(need-b.Tokens(), 0) / float64(b.Limit()) * float64(time.Second))}
}

// Take counts one event, or refuses it.
func (t *Table) Take(r settings.Rate, client []byte) error {
	if r.Count == 0 {
		return nil
	}
	if b := t.bucket(r, client); !b.Allow() {
		return t.exceeded(b, 1)
	}
	return nil
}

// Charge counts n events that have been allowed already. The client waits out what it owes.
func (t *Table) Charge(r settings.Rate, client []byte, n int) {
	for ; n > 0 && r.Count > 0; n -= r.Count {
		t.bucket(r, client).ReserveN(time.Now(), min(n, r.Count))
	}
}

// Guess runs check unless the subject has had too many wrong guesses. Only a wrong
// one is counted, but those under way are held against the limit, or a burst would pass it.
func (t *Table) Guess(r settings.Rate, subject []byte, check func() (right bool, err error)) (bool, error) {
	if r.Count == 0 {
		return check()
	}
	b := t.bucket(r, subject)
	defer b.trying.Add(-1)
	if trying := float64(b.trying.Add(1)); b.Tokens() < trying {
		return false, t.exceeded(b, 1)
	}
	right, err := check()
	if !right && err == nil {
		b.Reserve()
	}
	return right, err
}
