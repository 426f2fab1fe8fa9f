package fsm

import (
	"math"
	"slices"

	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/internal/polite"
	"hopring/internal/vanity"
)

// addClicks credits the links that still exist. The clicks are sorted, so
// iterators that only move forward cost far less than lookups.
func addClicks(t *txn, a *pb.AddClicks) *pb.Result {
	tallies, erased := t.cursor(rowClicks), t.cursor(rowErased)
	defer tallies.close()
	defer erased.close()
	for _, c := range a.Clicks {
		id := clicksKey(c.Key, c.Nonce)
		value, counted := tallies.seek(id)
		// A tally goes when its link does. A link with none was there when it was clicked, so it is unless one under its key has gone.
		if !counted && erased.has(c.Key) && withNonce(t.bucket(c.Key), c.Nonce) < 0 {
			continue
		}
		l := t.newLedger(id, value)
		l.tally.Owner = c.Owner
		for _, d := range c.Days {
			l.total, l.tally.Bots = l.total+d.Clicks, l.tally.Bots+d.Bots
			t.addDay(l, d)
		}
		t.save(l)
	}
	t.addPiles()
	return done
}

func (t *txn) eraseClicks(id []byte) {
	t.forget(t.ledger(id), math.MaxUint32)
	t.delete(rowClicks, id)
}

func forgetDays(t *txn, f *pb.Purge) *pb.Result {
	for _, id := range f.Links {
		if l := t.ledger(clicksKey(id.Key, id.Nonce)); l.tally.Latest != nil {
			t.forget(l, clicks.DayOf(f.Before))
			t.save(l)
		}
	}
	return done
}

// Aged is Expired for the links that have detail from before the day of a time.
func (s *Shard) Aged(after []byte, before int64) (aged []*pb.LinkID, reached []byte, err error) {
	return s.findLedgers("", after, func(l *ledger) bool { return l.tally.Oldest != 0 && l.tally.Oldest < clicks.DayOf(before) })
}

// Orphans is Expired for the vanity paths of the environments that have been removed.
func (s *Shard) Orphans(after []byte, state *pb.Vanity) (orphans []*pb.LinkID, reached []byte, err error) {
	return s.findLedgers(clicks.VanityMark, after, func(l *ledger) bool {
		id := clicks.Environment(l.tally.Owner)
		return id <= state.LastEnvironment && vanity.EnvironmentWithID(state, id) == nil
	})
}

func (s *Shard) findLedgers(prefix string, after []byte, wanted func(*ledger) bool) (found []*pb.LinkID, reached []byte, err error) {
	r, looked := s.read(), 0
	r.pace = new(polite.Pace)
	for id, value := range r.scan(rowClicks, []byte(prefix), successor(after)) {
		if wanted(r.newLedger(id, value)) {
			key, nonce := splitClicksKey(slices.Clone(id))
			found = append(found, &pb.LinkID{Key: key, Nonce: nonce})
		}
		if looked++; looked == scanRows || len(found) >= scanRows/10 {
			reached = slices.Clone(id[len(prefix):])
			break
		}
	}
	return found, reached, r.err
}
