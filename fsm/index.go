package fsm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"hopring/internal/link"
	"hopring/internal/pb"
)

// A position is a link's time and nonce, inverted so that the newest sorts first, and then its key.
const (
	timeSize     = 6
	positionHead = timeSize + 4
)

func positionOf(key []byte, l *pb.Link) []byte {
	position := binary.BigEndian.AppendUint64(make([]byte, 0, positionHead+len(key)), ^uint64(l.CreatedAt)<<16)[:timeSize]
	return append(binary.BigEndian.AppendUint32(position, ^l.Nonce), key...)
}

// reindex keeps the count and the indexes true as a link goes from old, which may be nil, to l, which has a claim or none.
func (t *txn) reindex(key []byte, old, l *pb.Link, claim []byte) {
	var oldClaim []byte
	domain, position := link.Domain(key), positionOf(key, cmp.Or(old, l))
	if old != nil {
		oldClaim = link.Claim(domain, old)
		t.count(old, -1)
	}
	if !l.Deleted {
		t.count(l, 1)
	}
	if !bytes.Equal(claim, oldClaim) {
		if oldClaim != nil {
			t.delete(rowClaim, oldClaim)
		}
		if claim != nil {
			t.set(rowClaim, claim, position)
		}
	}
	before, after := link.Terms(domain, old), link.Terms(domain, l)
	for _, term := range before {
		if !slices.Contains(after, term) {
			t.delete(rowIndex, slices.Concat(term[:], position))
		}
	}
	for _, term := range after {
		if !slices.Contains(before, term) {
			t.set(rowIndex, append(append(make([]byte, 0, 64), term[:]...), position...), nil)
		}
	}
}

// positions yields, in order, the positions after one in the best list for a filter.
func (r *rows) positions(f *pb.Filter, after []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		term := link.BestTerm(f)
		// A destination has at most one of these for each owner and domain.
		var claimed [][]byte
		if f.GetUrl() != "" {
			for claim, position := range r.scan(rowClaim, term[:], nil) {
				if len(claim) == link.ReuseSize && bytes.Compare(position, after) > 0 {
					claimed = append(claimed, slices.Clone(position))
				}
			}
			slices.SortFunc(claimed, bytes.Compare)
		}
		yieldUpTo := func(last []byte) bool {
			for ; len(claimed) > 0 && (last == nil || bytes.Compare(claimed[0], last) <= 0); claimed = claimed[1:] {
				// An edit since the claims were read has put its link in both.
				if !bytes.Equal(claimed[0], last) && !yield(claimed[0]) {
					return false
				}
			}
			return last != nil && yield(last)
		}
		for rest := range r.scan(rowIndex, term[:], successor(after)) {
			if !yieldUpTo(slices.Clone(rest[link.TermSize:])) {
				return
			}
		}
		yieldUpTo(nil)
	}
}
