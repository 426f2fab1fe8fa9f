package fsm

import (
	"bytes"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/clicks"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/vanity"
)

// addClicks credits the links that still exist. The clicks are sorted, so two
// iterators that only move forward cost far less than two lookups for each.
func addClicks(t *txn, a *pb.AddClicks) *pb.Result {
	links, err := t.batch.NewIter(kindBounds(t.group, rowLinks))
	if err != nil {
		t.fail(err)
		return done
	}
	defer func() { t.fail(links.Close()) }()
	tallies, err := t.batch.NewIter(kindBounds(t.group, rowClicks))
	if err != nil {
		t.fail(err)
		return done
	}
	defer func() { t.fail(tallies.Close()) }()

	for _, c := range a.Clicks {
		id := clicksKey(c.Key, c.Nonce)
		value := seek(tallies, rowKeyOf(t.group, rowClicks, id))
		l := t.newLedger(id, value)
		// A tally goes when its link does, so only a link's first clicks need to find the link itself.
		if value == nil && clicks.Environment(string(c.Key)) != 0 {
			l.tally.Owner = link.Domain(c.Key)
		} else if value == nil {
			var bucket pb.Bucket
			t.fail(bucket.UnmarshalVT(seek(links, rowKeyOf(t.group, rowLinks, c.Key))))
			i := withNonce(&bucket, c.Nonce)
			if i < 0 {
				continue
			}
			l.tally.Owner = bucket.Links[i].Owner
		}
		for _, d := range c.Days {
			l.total, l.tally.Bots = l.total+d.Clicks, l.tally.Bots+d.Bots
			t.addDay(l, d)
		}
		t.save(l)
	}
	t.addPiles()
	return done
}

// seek returns the value under key, valid until the iterator moves, or nil.
func seek(iter *pebble.Iterator, key []byte) []byte {
	if iter.SeekGE(key) && bytes.Equal(iter.Key(), key) {
		return iter.Value()
	}
	return nil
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
