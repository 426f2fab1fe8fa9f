package fsm

import (
	"bytes"
	"maps"
	"slices"

	"hopring/internal/clicks"
	"hopring/internal/pb"
)

// MaxLeaders is how many of a day's most clicked links a summary names.
const MaxLeaders = 20

// summaryID names a row of summaries. The empty owner is everyone.
type summaryID struct {
	kind  byte
	owner string
	day   uint32
}

func (id summaryID) rest() []byte { return dayKey(append([]byte(id.owner), 0), id.day) }

// summaries returns the rows that a link of an owner counts in on a day. They are written once, when the transaction ends.
// They follow from the links that exist, so a restore into other shards comes to the same figures.
func (t *txn) summaries(kind byte, owner string, day uint32, change func(*pb.Summary)) {
	for _, id := range [...]summaryID{{kind, owner, day}, {kind, "", day}} {
		s := t.summed[id]
		if s == nil {
			if s = t.known[id]; s == nil {
				s = new(pb.Summary)
				t.get(kind, id.rest(), s)
			}
			if t.summed == nil {
				t.summed = map[summaryID]*pb.Summary{}
			}
			t.summed[id] = s
		}
		// Vanity paths are not among everyone's links.
		if change(s); owner == "" || clicks.Environment(owner) != 0 {
			return
		}
	}
}

func (t *txn) saveSummaries() {
	for id, s := range t.summed {
		if s.SizeVT() == 0 {
			t.delete(id.kind, id.rest())
		} else {
			t.put(id.kind, id.rest(), s)
		}
	}
}

// count notes that a link has come, or with -1 that it has gone.
func (t *txn) count(l *pb.Link, change int) {
	t.links += change
	t.summaries(rowCreated, l.Owner, clicks.DayOf(l.CreatedAt), func(s *pb.Summary) { s.Created += uint64(change) })
}

// summarize counts more clicks of a link, which has had total on that day now.
func (t *txn) summarize(l *ledger, added *pb.DayTotals, total uint64) {
	t.summaries(rowSummary, l.tally.Owner, added.Day, func(s *pb.Summary) {
		s.Clicks, s.Bots = s.Clicks+added.Clicks, s.Bots+added.Bots
		if added.Clicks == 0 || len(s.Leaders) == MaxLeaders && total <= s.Leaders[MaxLeaders-1].Clicks {
			return
		}
		s.Leaders = slices.DeleteFunc(s.Leaders, l.is)
		place, _ := slices.BinarySearchFunc(s.Leaders, total, func(other *pb.Leader, total uint64) int {
			if other.Clicks >= total {
				return -1
			}
			return 1
		})
		s.Leaders = slices.Insert(s.Leaders, place, &pb.Leader{Id: l.id, Clicks: total})
		s.Leaders = s.Leaders[:min(len(s.Leaders), MaxLeaders)]
	})
}

func (t *txn) pileUp(owner string, d *pb.Day) {
	id := summaryID{rowSummary, owner, d.Day}
	if t.piles == nil {
		t.piles = map[summaryID]*clicks.Pile{}
	}
	if t.piles[id] == nil {
		t.piles[id] = &clicks.Pile{}
	}
	t.piles[id].Add(d.Counts)
}

// addPiles ends a command. Cutting counts to their top depends on when and in which order it
// is done, so it cannot wait for the end of the transaction, which differs between replicas.
func (t *txn) addPiles() {
	for _, id := range slices.SortedFunc(maps.Keys(t.piles), func(a, b summaryID) int { return bytes.Compare(a.rest(), b.rest()) }) {
		counts := t.piles[id].Encode()
		t.summaries(id.kind, id.owner, id.day, func(s *pb.Summary) { s.Counts = clicks.MergeCounts(s.Counts, counts) })
	}
	clear(t.piles)
}

func (l *ledger) is(leader *pb.Leader) bool { return bytes.Equal(leader.Id, l.id) }

// unsummarize takes a whole day of a link out.
func (t *txn) unsummarize(l *ledger, d *pb.DayTotals) {
	counts := l.detail(d.Day).Counts
	t.summaries(rowSummary, l.tally.Owner, d.Day, func(s *pb.Summary) {
		s.Clicks, s.Bots, s.Leaders = s.Clicks-d.Clicks, s.Bots-d.Bots, slices.DeleteFunc(s.Leaders, l.is)
		if s.Counts = clicks.Without(s.Counts, counts); s.Clicks == 0 {
			s.Counts = nil
		}
	})
}
