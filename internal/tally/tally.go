// Package tally reads a node's clicks, sums them, and sends the sums to the shards that keep them.
//
// Invariants: a batch keeps its ID until it is answered, across a clean restart too, so no
// click is counted twice; memory is bounded without a quorum, and detail goes before totals.
package tally

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"hopring/fsm"
	"hopring/internal/clicklog"
	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/internal/visitor"
	"hopring/ring"
)

const (
	// gather is how long clicks wait to be read together: short enough that they are still in the processor's cache.
	gather = 20 * time.Millisecond
	// The pause between flushes is a second for every thousand links that are waiting, within these bounds.
	minPause, maxPause = time.Second, 10 * time.Second
	linksPerSecond     = 1000
)

// Config is what a tally needs from its node.
type Config struct {
	Buffer *clicks.Buffer
	Node   string
	Boot   uint64
	View   func() *fsm.View
	// Countries and Stream may be nil.
	Countries *visitor.Countries
	Stream    *clicklog.Stream
	// Unsent is what the last Close returned.
	Unsent *pb.Outbox
	// Deliver repeats an encoded batch until it is answered or ctx ends.
	Deliver func(ctx context.Context, shard ring.Group, batch []byte) error
}

// Tally is the running worker.
type Tally struct {
	cfg     Config
	journal *journal
	sender  *sender
	hot     hotSpots
	scratch [16]byte
	stop    chan struct{}
	reading sync.WaitGroup
}

// Start begins reading clicks.
func Start(cfg Config) *Tally {
	t := &Tally{cfg: cfg, journal: newJournal(), sender: newSender(cfg), stop: make(chan struct{})}
	t.reading.Go(t.run)
	return t
}

// Close sends what it can before ctx ends, and returns the rest.
func (t *Tally) Close(ctx context.Context) *pb.Outbox {
	close(t.stop)
	t.reading.Wait()
	t.read()
	t.sum(true)
	return t.sender.close(ctx)
}

func (t *Tally) run() {
	ticker := time.NewTicker(minPause)
	defer ticker.Stop()
	for waited, before := time.Duration(0), 0; ; {
		select {
		case <-t.stop:
			return
		case <-t.cfg.Buffer.Wake:
			time.Sleep(gather)
			t.read()
			continue
		case <-ticker.C:
		}
		t.read()
		// A link costs the same to send for one click as for many. Once no new ones come, there is little to gain by waiting.
		waiting := len(t.journal.chains)
		if waited += minPause; waiting <= before || waited >= min(time.Duration(waiting/linksPerSecond)*time.Second, maxPause) {
			t.sum(false)
			waited, waiting = 0, 0
		}
		before = waiting
	}
}

// read moves the waiting clicks into the journal, which is the last that is seen of their addresses.
func (t *Tally) read() {
	view, j := t.cfg.View(), t.journal
	var lines []clicklog.Line
	t.cfg.Buffer.Drain(func(e *clicks.Event, traits clicks.Traits) {
		if t.cfg.Countries != nil && len(traits) > 0 && traits.Country()[0] == 0 {
			country := visitor.CountryCode([]byte(t.cfg.Countries.Of(e.Address)))
			copy(traits.Country(), country[:])
		}
		c, i := j.chain(e), j.kind(traits)
		who := view.VisitorKey.Hash(visitor.Network(e.Address), j.kinds[i].agentHash, xxhash.Sum64String(e.Link.Key)^uint64(e.Link.Nonce), &t.scratch)
		if j.entries = append(j.entries, entry{c, i, uint32(who)}); t.cfg.Stream != nil {
			lines = append(lines, line(view, e, &j.kinds[i], who))
		}
		if j.full() {
			t.sum(false)
		}
	})
	if lines != nil {
		t.cfg.Stream.Offer(lines)
	}
}

func line(view *fsm.View, e *clicks.Event, k *kind, who uint64) clicklog.Line {
	l := clicklog.Line{
		Time: time.UnixMilli(e.At).UTC(), Variant: k.variant, Bot: k.Device == visitor.Bot, Visitor: clicklog.Hash(who),
		Referrer: k.referrer, Country: k.country, Device: k.Device, Browser: k.Browser, System: k.System,
	}
	if l.Environment = view.EnvironmentOf(e.Link.Key); l.Environment != "" {
		l.Path = e.Link.Code
	} else {
		l.Domain, _, _ = strings.Cut(e.Link.Key, "\x00")
		l.Code = e.Link.Code
	}
	return l
}

// sum empties the journal into the lanes, and sends what they can take. The last time, they take everything.
func (t *Tally) sum(last bool) {
	w := &window{at: time.Now(), shards: make([]uint64, len(t.sender.lanes))}
	for shard, sums := range t.journal.sums(w) {
		t.sender.add(shard, sums)
		t.sender.seal(shard, last)
	}
	// Applying them any sooner would take turns from the summing, while new clicks pile up.
	t.sender.start()
	if len(t.journal.chains) > 0 {
		t.hot.add(w)
		t.journal.reset()
	}
}
