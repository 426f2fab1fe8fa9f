package fsm

import (
	"math"

	"hopring/internal/pb"
	"hopring/internal/polite"
)

// addClicks credits the links that still exist. The clicks are sorted, so
// iterators that only move forward cost far less than lookups.
func addClicks(t *txn, a *pb.AddClicks) *pb.Result {
	tallies, erased := t.cursor(rowClicks), t.cursor(rowErased)
	defer tallies.close()
	defer erased.close()
	// Every shard gets its clicks at once. The shard's writers wait the longer for this, but visitors come first.
	pace := polite.KeepingUp()
	defer pace.End()
	for _, c := range a.Clicks {
		pace.Step()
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
