package tally

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"hopring/internal/pb"
	"hopring/ring"
)

const (
	hotFor = time.Minute
	// hotLinks is how many links a window remembers, which is far more than are shown.
	hotLinks = 100
)

// window is the visits that were summed together.
type window struct {
	at     time.Time
	shards []uint64
	links  []*pb.LinkStats
	// floor is what a link must exceed to be among the hottest so far.
	floor uint64
}

func visits(l *pb.LinkStats) uint64 { return l.Clicks + l.Bots }

func hottest(links []*pb.LinkStats, n int) []*pb.LinkStats {
	slices.SortFunc(links, func(a, b *pb.LinkStats) int {
		return cmp.Or(cmp.Compare(visits(b), visits(a)), bytes.Compare(a.Key, b.Key))
	})
	return links[:min(len(links), n)]
}

func (w *window) add(shard ring.Group, c *chain, day *pb.Day) {
	if w.shards[shard] += day.Clicks + day.Bots; day.Clicks+day.Bots <= w.floor {
		return
	}
	if w.links = append(w.links, &pb.LinkStats{Key: c.key(), Code: c.code(), Clicks: day.Clicks, Bots: day.Bots}); len(w.links) == 2*hotLinks {
		w.links = hottest(w.links, hotLinks)
		w.floor = visits(w.links[hotLinks-1])
	}
}

type hotSpots struct {
	mu      sync.Mutex
	windows []*window
}

func (w *window) isOld() bool { return time.Since(w.at) > hotFor }

func (h *hotSpots) add(w *window) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.windows = append(slices.DeleteFunc(h.windows, (*window).isOld), w)
}

// Hot returns what this node has served most in the last minute.
func (t *Tally) Hot() *pb.Hot {
	t.hot.mu.Lock()
	defer t.hot.mu.Unlock()
	var parts []*pb.Hot
	for _, w := range t.hot.windows {
		if !w.isOld() {
			parts = append(parts, &pb.Hot{Links: w.links, Shards: w.shards})
		}
	}
	return SumHot(parts, hotLinks)
}

// SumHot adds up several times or nodes, and keeps the hottest n links.
func SumHot(parts []*pb.Hot, n int) *pb.Hot {
	sum, links := &pb.Hot{Shards: make([]uint64, ring.Slots)}, map[[2]string]*pb.LinkStats{}
	for _, part := range parts {
		for shard, count := range part.Shards {
			sum.Shards[shard] += count
		}
		for _, l := range part.Links {
			id := [2]string{string(l.Key), l.Code}
			if links[id] == nil {
				links[id] = &pb.LinkStats{Key: l.Key, Code: l.Code}
			}
			links[id].Clicks += l.Clicks
			links[id].Bots += l.Bots
		}
	}
	sum.Links = hottest(slices.Collect(maps.Values(links)), n)
	return sum
}
