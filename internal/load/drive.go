package load

import (
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"hopring/client"
)

// drive runs the timed part.
func (r *run) drive(ctx context.Context) {
	const tick = 100 * time.Millisecond
	done := r.Phase("running", int(r.Duration/tick))
	reads, writes := newRecorder(), newRecorder()
	start := time.Now()
	// Requests that are under way at the end may finish, so that every acknowledged link is known.
	calls, uninterrupted := context.WithoutCancel(ctx), ctx
	ctx, cancel := context.WithTimeout(ctx, r.Duration)
	defer cancel()

	var sent atomic.Int64
	var workers sync.WaitGroup
	for w := range r.Workers {
		workers.Go(func() {
			c := r.clients[w%len(r.clients)]
			for ctx.Err() == nil {
				n := int(sent.Add(1)) - 1
				due, ok := r.await(uninterrupted, start, n)
				switch {
				case !ok:
					return
				case r.isWrite(n):
					writes.record(due, r.write(calls, c, r.Links+n))
				default:
					reads.record(due, r.read(calls, c, r.seeded[r.pick()]))
				}
			}
		})
	}
	for ticker := time.Tick(tick); ctx.Err() == nil; done(1) {
		select {
		case <-ticker:
		case <-ctx.Done():
		}
	}
	ended := min(time.Since(start), r.Duration)
	workers.Wait()
	took := time.Since(start)
	// Requests that fell due and never got a worker waited longest of all. Left out, they would hide a stall.
	for n := int(sent.Load()); n < min(int(r.Rate*ended.Seconds()), int(sent.Load())+MaxLinks); n++ {
		late := took - r.offset(n)
		if r.isWrite(n) {
			writes.recordUnsent(late)
		} else {
			reads.recordUnsent(late)
		}
	}
	r.report.Seconds, r.report.Reads, r.report.Writes = took.Seconds(), reads.figures(took), writes.figures(took)
}

func (r *run) isWrite(n int) bool { return n%(r.Reads+r.Writes) < r.Writes }

// offset is how long after the start the nth request is due.
func (r *run) offset(n int) time.Duration {
	return time.Duration(min(float64(n)/r.Rate, MaxDuration.Seconds()) * float64(time.Second))
}

// await waits for the nth request's turn, and returns when that was. At a fixed rate
// latency counts from then, so that a stall also counts against those that queued behind it.
func (r *run) await(ctx context.Context, start time.Time, n int) (due time.Time, ok bool) {
	if r.Rate == 0 {
		return time.Now(), true
	}
	// The schedule says where the run ends, since on a busy machine its timer fires late.
	if due = start.Add(r.offset(n)); r.offset(n) >= r.Duration {
		return due, false
	}
	select {
	case <-time.After(time.Until(due)):
		return due, true
	case <-ctx.Done():
		return due, false
	}
}

// pick returns the position of a seeded link.
func (r *run) pick() int {
	if r.Uniform {
		return rand.IntN(len(r.seeded))
	}
	return Zipf(rand.Float64(), len(r.seeded))
}

// Zipf turns u, uniform in [0, 1), into a rank below n whose chance falls as
// 1/rank. The library's generator cannot do that exponent.
func Zipf(u float64, n int) int { return min(int(math.Pow(float64(n+1), u))-1, n-1) }

func (r *run) read(ctx context.Context, c *client.Client, e entry) (ok bool) {
	status, location, err := c.Visit(ctx, "/"+e.code)
	switch {
	case err != nil:
		r.note(nil, "visit %s: %v", e.code, err)
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		r.note(nil, "visit %s: status %d", e.code, status)
	case status != http.StatusFound || location != r.destination(e.number):
		r.note(&r.report.Wrong, "visit %s: status %d, Location %q", e.code, status, location)
	default:
		return true
	}
	return false
}

func (r *run) write(ctx context.Context, c *client.Client, number int) (ok bool) {
	link, _, err := c.Create(ctx, r.request(number))
	if err != nil {
		r.note(nil, "create: %v", err)
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.created = append(r.created, entry{link.ShortCode, number})
	return true
}
