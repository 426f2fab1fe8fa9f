package clock

import (
	"math"
	"sync/atomic"
	"time"
)

var began = time.Now()

// Mark is a moment that goroutines share. Unlike a time in Unix nanoseconds, it does not move when the clock is set.
type Mark struct{ at atomic.Int64 }

// Set marks the present.
func (m *Mark) Set() { m.at.Store(int64(time.Since(began)) + 1) }

// Clear unsets the mark.
func (m *Mark) Clear() { m.at.Store(0) }

// IsSet reports whether there is a moment.
func (m *Mark) IsSet() bool { return m.at.Load() != 0 }

// Age returns the time since the mark, which is endless if it is unset.
func (m *Mark) Age() time.Duration {
	if at := m.at.Load(); at != 0 {
		return time.Since(began) - time.Duration(at)
	}
	return math.MaxInt64
}
