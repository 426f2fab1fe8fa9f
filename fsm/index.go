package fsm

import (
	"bytes"
	"encoding/binary"
	"slices"

	"hopring/internal/link"
	"hopring/internal/pb"
)

// A position is a link's time and nonce, inverted so that the newest sorts first, and then its key.
const (
	timeSize     = 6
	positionHead = timeSize + 4
)

// scanRows bounds the work of one Scan, whatever its filter.
const scanRows = 2000

func indexKey(term link.Term, key []byte, l *pb.Link) []byte {
	rest := append(make([]byte, 0, link.TermSize+8+4+len(key)), term[:]...)
	rest = binary.BigEndian.AppendUint64(rest, ^uint64(l.CreatedAt)<<16)[:link.TermSize+timeSize]
	return append(binary.BigEndian.AppendUint32(rest, ^l.Nonce), key...)
}

// reindex keeps the count and the indexes true as a link goes from old, which may be nil, to l.
func (t *txn) reindex(key []byte, old, l *pb.Link) {
	domain := link.Domain(key)
	var oldClaim []byte
	if old != nil {
		oldClaim = link.Claim(domain, old)
		t.count(old, -1)
	}
	if !l.Deleted {
		t.count(l, 1)
	}
	if claim := link.Claim(domain, l); !bytes.Equal(claim, oldClaim) {
		if oldClaim != nil {
			t.delete(rowClaim, oldClaim)
		}
		if claim != nil {
			t.set(rowClaim, claim, key)
		}
	}
	before, after := link.Terms(domain, old), link.Terms(domain, l)
	for _, term := range before {
		if !slices.Contains(after, term) {
			t.delete(rowIndex, indexKey(term, key, old))
		}
	}
	for _, term := range after {
		if !slices.Contains(before, term) {
			t.set(rowIndex, indexKey(term, key, l), nil)
		}
	}
}

// Scan returns the next links that pass a filter, and how far it looked.
func (s *Shard) Scan(request *pb.ScanRequest) (*pb.ScanReply, error) {
	index, r, reply := s.Applied().Index, s.read(), &pb.ScanReply{}
	term, looked, size := link.BestTerm(request.Filter), 0, 0
	for rest := range r.scan(rowIndex, term[:], successor(request.After)) {
		position := slices.Clone(rest[link.TermSize:])
		key := position[positionHead:]
		p, found := r.withID(key, ^binary.BigEndian.Uint32(position[timeSize:]))
		if domain := link.Domain(key); found && link.Passes(request.Filter, domain, p.link()) {
			reply.Links = append(reply.Links, &pb.Found{Position: position, Domain: domain, Link: p.link(), Clicks: r.clicks(key, p.link())})
			size += p.link().SizeVT()
		}
		if looked++; looked == scanRows || len(reply.Links) == int(request.Limit) || size > 1<<20 {
			// This can become the caller's cursor, which must not show another owner's code.
			if owner := request.Filter.Owner; owner != "" && (!found || p.link().Owner != owner) {
				position = append(position[:positionHead], 0xff)
			}
			reply.Reached = position
			break
		}
	}
	return reply, s.checkRead(r, index)
}

// Expired returns the links that expired before a time, among the next few after a key, and the key to go on after, or nil at the end.
func (s *Shard) Expired(after []byte, before int64) (expired []*pb.LinkID, reached []byte, err error) {
	r, looked := s.read(), 0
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

// successor returns the first key after one. Nothing comes before the empty key.
func successor(key []byte) []byte {
	if len(key) == 0 {
		return nil
	}
	return append(slices.Clone(key), 0)
}
