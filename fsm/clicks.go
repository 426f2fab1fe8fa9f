package fsm

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/pb"
)

func clicksKey(key []byte, nonce uint32) []byte {
	return binary.BigEndian.AppendUint32(append(append(make([]byte, 0, len(key)+5), key...), 0), nonce)
}

func (r *rows) clicks(key []byte, l *pb.Link) (n uint64) {
	r.with(rowClicks, clicksKey(key, l.Nonce), func(value []byte) error { n, _ = binary.Uvarint(value); return nil })
	return n
}

// addClicks credits the links that still exist. The clicks are sorted, so two
// iterators that only move forward cost far less than two lookups for each.
func addClicks(t *txn, a *pb.AddClicks) *pb.Result {
	links, err := t.batch.NewIter(kindBounds(t.group, rowLinks))
	if err != nil {
		t.fail(err)
		return done
	}
	defer func() { t.fail(links.Close()) }()
	totals, err := t.batch.NewIter(kindBounds(t.group, rowClicks))
	if err != nil {
		t.fail(err)
		return done
	}
	defer func() { t.fail(totals.Close()) }()

	for _, c := range a.Clicks {
		key := clicksKey(c.Key, c.Nonce)
		total, _ := binary.Uvarint(seek(totals, rowKeyOf(t.group, rowClicks, key)))
		// A total goes when its link does, so only a link's first clicks need to find the link itself.
		if total == 0 {
			var bucket pb.Bucket
			t.fail(bucket.UnmarshalVT(seek(links, rowKeyOf(t.group, rowLinks, c.Key))))
			if !slices.ContainsFunc(bucket.Links, func(l *pb.Link) bool { return l.Nonce == c.Nonce && !l.Deleted }) {
				continue
			}
		}
		t.set(rowClicks, key, binary.AppendUvarint(nil, total+c.Count))
	}
	return done
}

// seek returns the value under key, valid until the iterator moves, or nil.
func seek(iter *pebble.Iterator, key []byte) []byte {
	if iter.SeekGE(key) && bytes.Equal(iter.Key(), key) {
		return iter.Value()
	}
	return nil
}
