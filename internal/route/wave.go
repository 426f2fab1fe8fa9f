package route

import (
	"slices"
	"time"

	"hopring/ring"
)

const (
	// linger is how long a wave holds up the next. Between zones a round trip is longer, and waiting it out would double each write's time.
	linger = 20 * time.Millisecond
	// After a wave of at least crowd commands, the next waits for as many, since their writers are likely to be back.
	// It waits no longer than the wave itself took, nor than maxGather.
	crowd     = 4
	maxGather = 5 * time.Millisecond
	// bulk is how many commands of one request leave without a wave.
	bulk = 32
)

// wave is the batches, one or more for each group, that leave a node together. They share packets, and each replica syncs them at once.
type wave struct {
	left                 time.Time
	unanswered, commands int
	// timer makes way for the next wave.
	timer *time.Timer
}

func (v *wave) answered() {
	if v.unanswered--; v.unanswered == 0 && v.commands >= crowd {
		v.timer.Reset(min(time.Since(v.left), maxGather))
	}
}

// advance sends the next wave if its turn has come. The caller holds the lock.
func (r *Router) advance() {
	w := &r.writes
	if last := w.wave; last != nil {
		if last.unanswered > 0 || last.commands >= crowd && w.queued < last.commands {
			return
		}
		last.timer.Stop()
		w.wave = nil
	}
	if len(w.waiting) == 0 {
		return
	}
	next := &wave{left: time.Now()}
	w.waiting = slices.DeleteFunc(w.waiting, func(g ring.Group) bool {
		r.release(g, next)
		return len(w.lanes[g].queued) == 0
	})
	if next.unanswered == 0 {
		return
	}
	w.wave, next.timer = next, time.AfterFunc(linger, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.wave == next {
			w.wave = nil
			r.advance()
		}
	})
}
