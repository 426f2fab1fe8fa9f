package tally

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"hopring/fsm"
	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/ring"
)

const (
	// While sums cannot be sent, those past maxDetail bytes lose their detail, and those past maxDays are dropped.
	maxDetail, maxDays = 64 << 20, 1_000_000
	// batchBytes is small because decoding and committing a batch cannot pause for visitors, and a lagging follower is sent 256 at once.
	batchBytes = 64 << 10
)

// sender holds the sums until their shards have them.
type sender struct {
	cfg   Config
	lanes []lane
	held  holding

	ctx     context.Context
	cancel  context.CancelFunc
	sending sync.WaitGroup
	// mu guards the lanes' outbox and busy; the rest belongs to the tally's goroutine.
	mu sync.Mutex
}

// holding measures sums.
type holding struct{ days, bytes int }

// lane is one shard's clicks. Its batches go one at a time, in order.
type lane struct {
	sums     []*pb.Clicks
	held     holding
	sequence uint64
	outbox   [][]byte
	busy     bool
}

func newSender(cfg Config) *sender {
	s := &sender{cfg: cfg, lanes: make([]lane, cfg.View().Cluster.Shards)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	for _, p := range cfg.Unsent.GetParcels() {
		s.lanes[p.Group].outbox = append(s.lanes[p.Group].outbox, p.Batch)
	}
	return s
}

func (s *sender) close(ctx context.Context) *pb.Outbox {
	defer context.AfterFunc(ctx, s.cancel)()
	s.sending.Wait()
	s.cancel()
	unsent := &pb.Outbox{}
	for shard := range s.lanes {
		for _, batch := range s.lanes[shard].outbox {
			unsent.Parcels = append(unsent.Parcels, &pb.Parcel{Group: ring.Group(shard), Batch: batch})
		}
	}
	return unsent
}

func byLink(a, b *pb.Clicks) int {
	return cmp.Or(bytes.Compare(a.Key, b.Key), cmp.Compare(a.Nonce, b.Nonce))
}

// add merges sorted sums, of one day each, into a shard's lane.
func (s *sender) add(shard ring.Group, fresh []*pb.Clicks) {
	if len(fresh) == 0 {
		return
	}
	l := &s.lanes[shard]
	old, merged := l.sums, make([]*pb.Clicks, 0, len(l.sums)+len(fresh))
	for _, c := range fresh {
		for len(old) > 0 && byLink(old[0], c) <= 0 {
			merged, old = append(merged, old[0]), old[1:]
		}
		var sum *pb.Clicks
		if n := len(merged); n > 0 && byLink(merged[n-1], c) == 0 {
			sum = merged[n-1]
		}
		day := c.Days[0]
		i := slices.IndexFunc(sum.GetDays(), func(d *pb.Day) bool { return d.Day == day.Day })
		if i < 0 && s.held.days >= maxDays {
			s.cfg.Buffer.Dropped.Add(day.Clicks + day.Bots)
			continue
		}
		if s.held.bytes >= maxDetail {
			s.cfg.Buffer.Bare.Add(day.Clicks)
			clicks.Strip(day)
		}
		grown := holding{1, day.SizeVT()}
		switch {
		case sum == nil:
			merged = append(merged, c)
		case i < 0:
			sum.Days = append(sum.Days, day)
		default:
			before := sum.Days[i].SizeVT()
			clicks.Merge(sum.Days[i], day)
			grown = holding{0, sum.Days[i].SizeVT() - before}
		}
		for _, h := range []*holding{&s.held, &l.held} {
			h.days, h.bytes = h.days+grown.days, h.bytes+grown.bytes
		}
	}
	l.sums = slices.Concat(merged, old)
}

// start sends the batches of the lanes that are not at it already.
func (s *sender) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for shard := range s.lanes {
		if l := &s.lanes[shard]; !l.busy && len(l.outbox) > 0 {
			l.busy = true
			s.sending.Go(func() { s.send(ring.Group(shard)) })
		}
	}
}

// seal turns a lane's sums into batches. One that is still sending goes on summing instead, unless this is the last time.
func (s *sender) seal(shard ring.Group, last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &s.lanes[shard]
	if l.busy && !last {
		return
	}
	sums := l.sums
	s.held = holding{s.held.days - l.held.days, s.held.bytes - l.held.bytes}
	l.sums, l.held = nil, holding{}
	for len(sums) > 0 {
		n := 0
		for size := 0; n < len(sums) && size < batchBytes; n++ {
			size += sums[n].SizeVT()
		}
		l.sequence++
		batch := &pb.Batch{
			// A sender of its own, so that the next start's writes do not fence off what this one could not send.
			Format: fsm.Format, Sender: s.cfg.Node + "/clicks", Boot: s.cfg.Boot, Sequence: l.sequence, Floor: l.sequence,
			Commands: []*pb.Command{{Op: &pb.Command_AddClicks{AddClicks: &pb.AddClicks{Clicks: sums[:n]}}}},
		}
		encoded, _ := batch.MarshalVT() // These messages have nothing that can be refused.
		l.outbox, sums = append(l.outbox, encoded), sums[n:]
	}
}

func (s *sender) send(shard ring.Group) {
	l := &s.lanes[shard]
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(l.outbox) > 0 {
		batch := l.outbox[0]
		s.mu.Unlock()
		err := s.cfg.Deliver(s.ctx, shard, batch)
		s.mu.Lock()
		if err != nil {
			break
		}
		l.outbox = slices.Delete(l.outbox, 0, 1)
	}
	l.busy = false
}
