package load

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Report is what a run measured and found.
type Report struct {
	Seconds float64 `json:"seconds"`
	Reads   Figures `json:"reads"`
	Writes  Figures `json:"writes"`
	// Wrong counts answers with another destination, or a 404 for a link that exists.
	Wrong int `json:"wrong"`
	// Of the acknowledged links, Checked were read back, Lost of them were gone, and Unchecked got no answer.
	Checked   int `json:"checked"`
	Lost      int `json:"lost"`
	Unchecked int `json:"unchecked"`
	// LeftBehind counts links that could not be removed.
	LeftBehind int `json:"left_behind"`
	// Examples are the first few things that went wrong.
	Examples []string `json:"examples,omitempty"`
}

// Err says why the cluster failed the run, or is nil.
func (r *Report) Err() error {
	switch {
	case r.Wrong+r.Lost+r.Unchecked > 0:
		return fmt.Errorf("%d wrong answers, %d links lost, %d could not be read back", r.Wrong, r.Lost, r.Unchecked)
	case r.Reads.OK == 0 && r.Reads.Failed > 0, r.Writes.OK == 0 && r.Writes.Failed > 0:
		return errors.New("every request of one kind failed")
	}
	return nil
}

// Figures describes one kind of request. Latencies are of those that succeeded or were never sent.
type Figures struct {
	OK     int64 `json:"ok"`
	Failed int64 `json:"failed"`
	// Unsent fell due at a fixed rate while every worker was busy. They count as waiting until the end.
	Unsent    int64   `json:"unsent"`
	PerSecond float64 `json:"per_second"`
	P50       float64 `json:"p50_ms"`
	P90       float64 `json:"p90_ms"`
	P99       float64 `json:"p99_ms"`
	P999      float64 `json:"p999_ms"`
	Max       float64 `json:"max_ms"`
}

// note keeps an example of a fault, and adds one to counter unless that is nil.
func (r *run) note(counter *int, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if counter != nil {
		*counter++
	}
	if len(r.report.Examples) < 10 {
		r.report.Examples = append(r.report.Examples, fmt.Sprintf(format, args...))
	}
}

type recorder struct {
	mu             sync.Mutex
	microseconds   *hdrhistogram.Histogram
	failed, unsent int64
}

func newRecorder() *recorder {
	return &recorder{microseconds: hdrhistogram.New(1, 2*MaxDuration.Microseconds(), 3)}
}

func (r *recorder) record(due time.Time, ok bool) {
	took := time.Since(due)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !ok || r.microseconds.RecordValue(took.Microseconds()) != nil {
		r.failed++
	}
}

func (r *recorder) recordUnsent(late time.Duration) {
	if r.microseconds.RecordValue(late.Microseconds()) == nil {
		r.unsent++
	}
}

func (r *recorder) figures(over time.Duration) Figures {
	h := r.microseconds
	at := func(percentile float64) float64 { return float64(h.ValueAtPercentile(percentile)) / 1000 }
	ok := h.TotalCount() - r.unsent
	return Figures{
		OK: ok, Failed: r.failed, Unsent: r.unsent, PerSecond: float64(ok) / over.Seconds(),
		P50: at(50), P90: at(90), P99: at(99), P999: at(99.9), Max: at(100),
	}
}
