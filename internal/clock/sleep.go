// Package clock waits and measures time for background jobs.
package clock

import (
	"context"
	"time"
)

// Sleep waits for d, and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Tick sleeps until the next multiple of d since the program began. Jobs that repeat then wake together,
// and waking is most of what an idle node pays for.
func Tick(ctx context.Context, d time.Duration) bool { return Sleep(ctx, UntilTick(d)) }

// UntilTick returns how long Tick would sleep.
func UntilTick(d time.Duration) time.Duration { return d - time.Since(began)%d }
