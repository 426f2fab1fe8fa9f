package faults

import (
	"fmt"
	"maps"
	"sync"
	"time"
)

const stamp = "15:04:05.000"

// history is every call that the clients made.
type history struct {
	began time.Time

	mu sync.Mutex
	// operations are on aliases and the vanity file, by key.
	operations map[string][]operation
	// links are the generated codes that were acknowledged, and order is theirs.
	links  map[string]string
	order  []string
	visits map[string][]answer
	counts map[string]int
	notes  []string
}

// operation is a call on one key. Every write has a URL of its own, so a URL names a version.
type operation struct {
	kind, key string
	// url is what was written or seen, and expected is the version that an edit's If-Match came with.
	url, expected string
	answer
}

func (o operation) String() string {
	return fmt.Sprintf("%s %s (if %s): %v", o.kind, o.url, o.expected, o.answer)
}

// lock is for "defer h.lock()()".
func (h *history) lock() (unlock func()) {
	if h.mu.Lock(); h.links == nil {
		h.operations, h.links, h.visits, h.counts = map[string][]operation{}, map[string]string{}, map[string][]answer{}, map[string]int{}
	}
	return h.mu.Unlock
}

// note keeps a line for when the test fails.
func (h *history) note(format string, args ...any) {
	defer h.lock()()
	h.notes = append(h.notes, time.Now().Format(stamp)+" "+fmt.Sprintf(format, args...))
}

func (h *history) count(what string) {
	defer h.lock()()
	h.counts[what]++
}

func (h *history) record(op operation) {
	defer h.lock()()
	h.operations[op.key] = append(h.operations[op.key], op)
}

func (h *history) visit(code string, a answer) {
	defer h.lock()()
	h.visits[code] = append(h.visits[code], a)
}

// acknowledge returns the destination that the code was given before, if any.
func (h *history) acknowledge(code, url string) (earlier string) {
	defer h.lock()()
	earlier = h.links[code]
	h.links[code], h.order = url, append(h.order, code)
	return earlier
}

func (h *history) acknowledged() map[string]string {
	defer h.lock()()
	return maps.Clone(h.links)
}

func (h *history) latest(back int) (code, url string) {
	defer h.lock()()
	if back < len(h.order) {
		code = h.order[len(h.order)-1-back]
	}
	return code, h.links[code]
}
