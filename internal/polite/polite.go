// Package polite keeps long loops from holding up visitors.
//
// Invariant: it only delays work, and never while that holds anything that a redirect needs.
package polite

import (
	"runtime"
	"time"
)

const (
	// slice is short beside a redirect's 99th percentile. Left alone, Go stops a loop after 10 ms, and the system after a few.
	slice = 100 * time.Microsecond
	// turn is how many slices a loop keeps a processor from other such loops.
	turn = 5
	// breath is long enough for Go to find nothing to run, which is when it looks at the network. Otherwise it looks every 10 ms.
	breath = 20 * time.Microsecond
)

// processors leaves one to visitors, if there are several.
var processors = make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1))

// Pace belongs to one loop. A nil one never pauses.
type Pace struct {
	since  time.Time
	slices int
	// takesTurns is for loops that run side by side, and wait for nothing but the disk.
	takesTurns bool
	// keepsUp lengthens each slice by as long as the last pause took.
	keepsUp bool
}

// InTurns returns a pace that shares the spare processors with others of its kind. It must be ended.
func InTurns() *Pace { return &Pace{takesTurns: true} }

// KeepingUp is InTurns for work that visitors cause, which gets about half of a busy processor, to keep up with them.
func KeepingUp() *Pace { return &Pace{takesTurns: true, keepsUp: true} }

// Step lets whatever is waiting run, if the loop has had its slice.
func (p *Pace) Step() {
	switch {
	case p == nil:
	case p.since.IsZero():
		p.since = time.Now()
	case time.Since(p.since) >= slice:
		if p.takesTurns && p.slices%turn == 0 {
			// With one processor there is none to leave to visitors.
			if p.slices > 0 && runtime.GOMAXPROCS(0) == 1 {
				time.Sleep(breath)
			}
			p.End()
			processors <- struct{}{}
		}
		paused := time.Now()
		runtime.Gosched()
		yield()
		if p.since, p.slices = time.Now(), p.slices+1; p.keepsUp {
			p.since = p.since.Add(p.since.Sub(paused))
		}
	}
}

// End gives up the loop's processor.
func (p *Pace) End() {
	if p.takesTurns && p.slices > 0 {
		<-processors
	}
}
