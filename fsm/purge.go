package fsm

import (
	"slices"

	"hopring/internal/clicks"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/polite"
	"hopring/internal/vanity"
)

// Expired returns the links that expired before a time, among the next few after a key, and the key to go on after, or nil at the end.
func (s *Shard) Expired(after []byte, before int64) (expired []*pb.LinkID, reached []byte, err error) {
	r, looked := s.read(), 0
	r.pace = new(polite.Pace)
	for key, value := range r.scan(rowLinks, nil, successor(after)) {
		var bucket pb.Bucket
		r.fail(bucket.UnmarshalVT(value))
		for _, l := range bucket.Links {
			if link.Expired(l.ExpiresAt, before) {
				expired = append(expired, &pb.LinkID{Key: slices.Clone(key), Nonce: l.Nonce})
			}
		}
		if looked++; looked == scanRows || len(expired) >= scanRows/10 {
			reached = slices.Clone(key)
			break
		}
	}
	return expired, reached, r.err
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

func purge(t *txn, expired *pb.Purge) *pb.Result {
	for _, id := range expired.Links {
		if clicks.Environment(string(id.Key)) != 0 {
			t.eraseClicks(clicksKey(id.Key, id.Nonce))
		}
		// It may have been renewed since the leader looked.
		if p, found := t.withID(id.Key, id.Nonce); found && link.Expired(p.link().ExpiresAt, expired.Before) {
			t.erase(p)
		}
	}
	return done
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
