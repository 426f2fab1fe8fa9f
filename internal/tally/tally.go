// Package tally sends a node's clicks to the shards that keep the totals.
//
// Invariants: a batch keeps its ID until it is answered, across a clean
// restart too, so no click is counted twice; memory is bounded without a quorum.
package tally

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"hopring/fsm"
	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/ring"
)

const (
	// The pause between flushes is a second for every thousand links that are waiting, within these bounds.
	minPause, maxPause = time.Second, 10 * time.Second
	linksPerSecond     = 1000
	// flushAt links are sent without waiting out the pause, and past maxLinks, clicks on further ones are dropped.
	flushAt, maxLinks = 200_000, 1_000_000
	linksPerBatch     = 4096
)

// Config is what a tally needs from its node.
type Config struct {
	Buffer *clicks.Buffer
	Node   string
	Boot   uint64
	Shards uint32
	// Unsent is what the last Close returned.
	Unsent *pb.Outbox
	// Deliver repeats a batch until it is answered or ctx ends.
	Deliver func(ctx context.Context, shard ring.Group, batch *pb.Batch) error
}

// Tally is the running sender.
type Tally struct {
	cfg     Config
	lanes   []lane
	links   int
	stop    chan struct{}
	summing sync.WaitGroup

	ctx     context.Context
	cancel  context.CancelFunc
	sending sync.WaitGroup
	// mu guards the lanes' outbox and busy; the rest belongs to the summing goroutine.
	mu sync.Mutex
}

// lane is one shard's clicks. Its batches go one at a time, in order.
type lane struct {
	sums     map[clicks.Link]uint64
	sequence uint64
	outbox   []*pb.Batch
	busy     bool
}

// Start begins sending.
func Start(cfg Config) *Tally {
	t := &Tally{cfg: cfg, lanes: make([]lane, cfg.Shards), stop: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	for _, p := range cfg.Unsent.GetParcels() {
		t.lanes[p.Group].outbox = append(t.lanes[p.Group].outbox, p.Batch)
	}
	t.summing.Go(t.run)
	return t
}

// Close sends what it can before ctx ends, and returns the rest.
func (t *Tally) Close(ctx context.Context) *pb.Outbox {
	close(t.stop)
	t.summing.Wait()
	t.cfg.Buffer.Drain(t.add)
	t.flush(true)
	defer context.AfterFunc(ctx, t.cancel)()
	t.sending.Wait()
	t.cancel()
	unsent := &pb.Outbox{}
	for shard := range t.lanes {
		for _, batch := range t.lanes[shard].outbox {
			unsent.Parcels = append(unsent.Parcels, &pb.Parcel{Group: ring.Group(shard), Batch: batch})
		}
	}
	return unsent
}

func (t *Tally) run() {
	ticker := time.NewTicker(minPause)
	defer ticker.Stop()
	for waited, before := minPause, 0; ; waited += minPause {
		select {
		case <-ticker.C:
		case <-t.stop:
			return
		}
		// While a counter waits, further clicks on it cost nothing here. Once no new ones come, there is little to gain by waiting.
		waiting := t.cfg.Buffer.Waiting()
		if waiting == before || waiting >= flushAt || waited >= min(time.Duration(waiting/linksPerSecond)*time.Second, maxPause) {
			t.cfg.Buffer.Drain(t.add)
			t.flush(false)
			waited, waiting = 0, 0
		}
		before = waiting
	}
}

func (t *Tally) add(l clicks.Link, count uint64) {
	lane := &t.lanes[ring.SlotOf([]byte(l.Key)).Shard(t.cfg.Shards)]
	if _, known := lane.sums[l]; !known {
		if t.links >= maxLinks {
			t.cfg.Buffer.Dropped.Add(count)
			return
		}
		if lane.sums == nil {
			lane.sums = map[clicks.Link]uint64{}
		}
		// The key shares its memory with a cache entry, which this must not keep alive.
		l.Key = strings.Clone(l.Key)
		t.links++
	}
	lane.sums[l] += count
}

// flush turns sums into batches. A lane that is still sending goes on summing instead, unless this is the last flush.
func (t *Tally) flush(last bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for shard := range t.lanes {
		l := &t.lanes[shard]
		if !l.busy || last {
			t.seal(l)
		}
		if !l.busy && len(l.outbox) > 0 {
			l.busy = true
			t.sending.Go(func() { t.send(ring.Group(shard)) })
		}
	}
}

func (t *Tally) seal(l *lane) {
	sums := make([]*pb.Clicks, 0, len(l.sums))
	for link, count := range l.sums {
		sums = append(sums, &pb.Clicks{Key: []byte(link.Key), Nonce: link.Nonce, Count: count})
	}
	t.links -= len(sums)
	l.sums = nil
	slices.SortFunc(sums, func(a, b *pb.Clicks) int { return cmp.Or(bytes.Compare(a.Key, b.Key), cmp.Compare(a.Nonce, b.Nonce)) })
	for part := range slices.Chunk(sums, linksPerBatch) {
		l.sequence++
		l.outbox = append(l.outbox, &pb.Batch{
			// A sender of its own, so that the next start's writes do not fence off what this one could not send.
			Format: fsm.Format, Sender: t.cfg.Node + "/clicks", Boot: t.cfg.Boot, Sequence: l.sequence, Floor: l.sequence,
			Commands: []*pb.Command{{Op: &pb.Command_AddClicks{AddClicks: &pb.AddClicks{Clicks: part}}}},
		})
	}
}

func (t *Tally) send(shard ring.Group) {
	l := &t.lanes[shard]
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(l.outbox) > 0 {
		batch := l.outbox[0]
		t.mu.Unlock()
		err := t.cfg.Deliver(t.ctx, shard, batch)
		t.mu.Lock()
		if err != nil {
			break
		}
		l.outbox = slices.Delete(l.outbox, 0, 1)
	}
	l.busy = false
}
