package limit

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"hopring/internal/settings"
)

func TestAFloodOfClientsDoesNotFreeOne(t *testing.T) {
	var table Table
	rate := settings.Rate{Count: 1, Per: time.Hour}
	for i := range 3 * buckets {
		_ = table.Take(rate, fmt.Append(nil, i))
	}
	if exceeded, _ := errors.AsType[*Exceeded](table.Take(rate, []byte("0"))); exceeded == nil || exceeded.Seconds() < 3000 {
		t.Errorf("got %v", exceeded)
	}
}

func TestAGateBoundsWhatRunsAndWhatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, release := NewGate("jobs", 2, 3), make(chan struct{})
		var started, refused atomic.Int32
		for range 10 {
			go func() {
				if gate.Do(func() { started.Add(1); <-release }) != nil {
					refused.Add(1)
				}
			}()
		}
		if synctest.Wait(); started.Load() != 2 || refused.Load() != 5 {
			t.Errorf("%d run and %d were refused", started.Load(), refused.Load())
		}
		close(release)
	})
}
