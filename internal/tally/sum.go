package tally

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/internal/polite"
	"hopring/internal/visitor"
	"hopring/ring"
)

// place is a chain's in the order in which they are sent.
type place struct {
	// start is how its key starts, which settles most comparisons.
	start uint64
	shard ring.Group
	chain int32
}

// sorted returns the chains by shard and link, and the entries by chain in that order, so that all later work walks memory forwards.
func (j *journal) sorted(shards uint32, pace *polite.Pace) ([]place, []entry) {
	order := make([]place, len(j.chains))
	for i := range j.chains {
		pace.Step()
		var start [8]byte
		key := j.chains[i].key()
		copy(start[:], key)
		order[i] = place{binary.BigEndian.Uint64(start[:]), ring.SlotOf(key).Shard(shards), int32(i)}
	}
	compared := 0
	slices.SortFunc(order, func(p, q place) int {
		if compared++; compared%1024 == 0 {
			pace.Step()
		}
		if p.shard != q.shard || p.start != q.start {
			return cmp.Or(cmp.Compare(p.shard, q.shard), cmp.Compare(p.start, q.start))
		}
		a, b := &j.chains[p.chain], &j.chains[q.chain]
		return cmp.Or(bytes.Compare(a.key(), b.key()), cmp.Compare(a.nonce, b.nonce))
	})
	next, entries := make([]int32, len(j.chains)), make([]entry, len(j.entries))
	for part := range slices.Chunk(j.entries, 4096) {
		pace.Step()
		for _, e := range part {
			next[e.chain]++
		}
	}
	var filled int32
	for _, p := range order {
		next[p.chain], filled = filled, filled+next[p.chain]
	}
	for part := range slices.Chunk(j.entries, 4096) {
		pace.Step()
		for _, e := range part {
			entries[next[e.chain]] = e
			next[e.chain]++
		}
	}
	return order, entries
}

// sums yields every shard with its clicks, sorted by link, and notes them in w. Sums are five times the size
// of the batches that they become, so those of one shard are made only when the shard before has been dealt with.
func (j *journal) sums(w *window) iter.Seq2[ring.Group, []*pb.Clicks] {
	return func(yield func(ring.Group, []*pb.Clicks) bool) {
		var a adder
		shards, pace := uint32(len(w.shards)), polite.KeepingUp()
		defer pace.End()
		order, entries := j.sorted(shards, pace)
		for shard := range shards {
			var sums []*pb.Clicks
			for ; len(order) > 0 && order[0].shard == shard; order = order[1:] {
				for ; len(entries) > 0 && entries[0].chain == order[0].chain; entries = entries[1:] {
					a.add(&j.kinds[entries[0].kind], entries[0].visitor)
				}
				pace.Step()
				c := &j.chains[order[0].chain]
				day := a.take(c.day)
				w.add(shard, c, day)
				sums = append(sums, &pb.Clicks{Key: c.key(), Nonce: c.nonce, Owner: c.owner, Days: []*pb.Day{day}})
			}
			if !yield(shard, sums) {
				return
			}
		}
	}
}

// adder sums one chain after another, in the same memory.
type adder struct {
	clicks, bots uint64
	kinds        []*kind
	visitors     []uint32
	counts       []clicks.Count
	encoded      []byte
}

func (a *adder) add(k *kind, who uint32) {
	if k.Device == visitor.Bot {
		a.bots++
		return
	}
	if a.clicks++; k.counts == nil {
		return
	}
	if k.seen++; k.seen == 1 {
		a.kinds = append(a.kinds, k)
	}
	a.visitors = append(a.visitors, who)
}

// take returns what has been added, and starts again.
func (a *adder) take(day uint32) *pb.Day {
	for _, k := range a.kinds {
		for _, count := range k.counts {
			count.Clicks = k.seen
			a.counts = append(a.counts, count)
		}
		k.seen = 0
	}
	a.encoded = clicks.AppendCounts(a.encoded[:0], a.counts)
	sum := &pb.Day{Day: day, Clicks: a.clicks, Bots: a.bots, Counts: append([]byte(nil), a.encoded...)}
	clicks.AddVisitors(sum, a.visitors)
	a.clicks, a.bots, a.kinds, a.visitors, a.counts = 0, 0, a.kinds[:0], a.visitors[:0], a.counts[:0]
	return sum
}
