package fsm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/internal/polite"
)

// Stats answers for one link, or for an owner's, as of one moment.
func (s *Shard) Stats(request *pb.StatsRequest) (*pb.StatsReply, error) {
	snapshot := s.store.db.NewSnapshot()
	defer snapshot.Close()
	r, reply := &rows{from: snapshot, group: s.group, pace: polite.InTurns()}, &pb.StatsReply{}
	defer r.pace.End()
	switch {
	case len(request.Key) > 0:
		l := r.ledger(clicksKey(request.Key, request.Nonce))
		stats := l.stats(request)
		reply.Days, reply.Links = l.totals(request.From, request.To), []*pb.LinkStats{stats}
		stats.Detail = l.sum(reply.Days)
	case clicks.Environment(request.Owner) != 0:
		r.ownerDays(request, reply)
		reply.Links = r.topPaths(request)
	default:
		reply.Links = r.topLinks(request, r.ownerDays(request, reply))
	}
	// Replacing the shard empties the snapshots that are open.
	if !r.get(rowApplied, nil, &pb.Applied{}) {
		r.fail(ErrNoState)
	}
	return reply, r.err
}

// stats returns a link's clicks in the days that are asked for.
func (l *ledger) stats(request *pb.StatsRequest) *pb.LinkStats {
	key, _ := splitClicksKey(l.id)
	stats := &pb.LinkStats{Key: key}
	if request.Lifetime {
		stats.Clicks, stats.Bots = l.total, l.tally.Bots
		return stats
	}
	for _, d := range l.totals(request.From, request.To) {
		stats.Clicks, stats.Bots = stats.Clicks+d.Clicks, stats.Bots+d.Bots
	}
	return stats
}

// sum adds up the detail of some days, and fills in their visitors.
func (l *ledger) sum(days []*pb.DayTotals) *pb.Day {
	return clicks.Sum(func(yield func(*pb.Day) bool) {
		for _, d := range days {
			detail := l.detail(d.Day)
			if d.Visitors = clicks.Visitors(detail); !yield(detail) {
				return
			}
		}
	})
}

// ownerDays reads an owner's summaries. It fills in the days, in which one can come twice, and their detail, and returns the leaders' clicks on them.
func (r *rows) ownerDays(request *pb.StatsRequest, reply *pb.StatsReply) map[string]uint64 {
	var pile clicks.Pile
	reply.Detail = &pb.Day{}
	prefix, leaders := append([]byte(request.Owner), 0), map[string]uint64{}
	for _, kind := range []byte{rowCreated, rowSummary} {
		for rest, value := range r.scan(kind, prefix, dayKey(nil, request.From)) {
			var s pb.Summary
			day := binary.BigEndian.Uint32(rest[len(prefix):])
			if r.fail(s.UnmarshalVT(value)); day > request.To {
				break
			}
			pile.Add(s.Counts)
			reply.Detail.Clicks += s.Clicks
			reply.Days = append(reply.Days, &pb.DayTotals{Day: day, Clicks: s.Clicks, Bots: s.Bots, Created: s.Created})
			for _, leader := range s.Leaders {
				leaders[string(leader.Id)] += leader.Clicks
			}
		}
	}
	reply.Detail.Counts = pile.Encode()
	return leaders
}

// TopLinks sorts links by their clicks, and returns the first few.
func TopLinks(links []*pb.LinkStats, limit uint32) []*pb.LinkStats {
	slices.SortFunc(links, func(a, b *pb.LinkStats) int {
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), bytes.Compare(a.Key, b.Key))
	})
	return links[:min(len(links), int(limit))]
}

// topLinks counts exactly the likeliest of the links that led on some day.
func (r *rows) topLinks(request *pb.StatsRequest, leaders map[string]uint64) (top []*pb.LinkStats) {
	ids := slices.SortedFunc(maps.Keys(leaders), func(a, b string) int { return cmp.Or(cmp.Compare(leaders[b], leaders[a]), cmp.Compare(a, b)) })
	for _, id := range ids[:min(len(ids), 2*int(request.Limit))] {
		if p, found := r.withID(splitClicksKey([]byte(id))); found {
			stats := r.ledger([]byte(id)).stats(request)
			stats.Code, stats.Url, stats.Title = p.link().Code, p.link().Url, p.link().Title
			top = append(top, stats)
		}
	}
	return TopLinks(top, request.Limit)
}

// topPaths looks at every path of an environment that was ever clicked.
func (r *rows) topPaths(request *pb.StatsRequest) (top []*pb.LinkStats) {
	for id, value := range r.scan(rowClicks, append([]byte(request.Owner), 0), nil) {
		if stats := r.newLedger(slices.Clone(id), value).stats(request); stats.Clicks+stats.Bots > 0 {
			top = append(top, stats)
		}
	}
	top = TopLinks(top, request.Limit)
	for _, stats := range top {
		if l := r.ledger(clicksKey(stats.Key, 0)); l.tally.Split {
			stats.Detail = &pb.Day{Counts: l.sum(l.totals(request.From, request.To)).Counts}
		}
	}
	return top
}
