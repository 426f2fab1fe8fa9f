package fsm

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/polite"
)

// scanRows and scanBytes bound the work of one Scan, whatever its filter.
const scanRows, scanBytes = 2000, 1 << 20

// Scan returns the next links that pass a filter, and how far it looked.
func (s *Shard) Scan(request *pb.ScanRequest) (*pb.ScanReply, error) {
	index, r, reply := s.Applied().Index, s.read(), &pb.ScanReply{}
	r.pace = polite.InTurns()
	defer r.pace.End()
	candidates, clicksOf, looked, size := r.newestFirst, r.clicks, 0, 0
	// Reading the links as they are stored is several times quicker, unless a list rules out most of them.
	if request.AnyOrder && link.BestTerm(request.Filter) == link.BestTerm(nil) {
		tallies := r.cursor(rowClicks)
		defer tallies.close()
		candidates, clicksOf = r.asStored, func(key []byte, l *pb.Link) uint64 {
			tally, _ := tallies.seek(clicksKey(key, l.Nonce))
			total, _ := binary.Uvarint(tally)
			return total
		}
	}
	for c := range candidates(request) {
		if domain := link.Domain(c.key); c.link != nil && link.Passes(request.Filter, domain, c.link) {
			clicks := clicksOf(c.key, c.link)
			reply.Links, size = append(reply.Links, &pb.Found{Position: c.position, Domain: domain, Link: c.link, Clicks: clicks}), size+c.link.SizeVT()
		}
		if looked++; looked == scanRows || len(reply.Links) == int(request.Limit) || size > scanBytes {
			// This can become the caller's cursor, which must not show another owner's code.
			if reply.Reached = c.position; request.Filter.Owner != "" && c.link.GetOwner() != request.Filter.Owner {
				reply.Reached = slices.Concat(c.position[:positionHead], []byte{0xff})
			}
			break
		}
	}
	return reply, s.checkRead(r, index)
}

// candidate is a place that a scan looks at. Its link is nil if that has gone.
type candidate struct {
	position, key []byte
	link          *pb.Link
}

func (r *rows) newestFirst(request *pb.ScanRequest) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		for position := range r.positions(request.Filter, request.After) {
			c := candidate{position: position, key: position[positionHead:]}
			if p, found := r.withID(c.key, ^binary.BigEndian.Uint32(position[timeSize:])); found {
				c.link = p.link()
			}
			if !yield(c) {
				return
			}
		}
	}
}

// asStored has each link's clicksKey for its position.
func (r *rows) asStored(request *pb.ScanRequest) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		var from []byte
		if len(request.After) > 0 {
			from, _ = splitClicksKey(request.After)
		}
		for key, value := range r.scan(rowLinks, nil, from) {
			var bucket pb.Bucket
			r.fail(bucket.UnmarshalVT(value))
			slices.SortFunc(bucket.Links, func(a, b *pb.Link) int { return cmp.Compare(a.Nonce, b.Nonce) })
			for _, l := range bucket.Links {
				c := candidate{position: clicksKey(key, l.Nonce)}
				if c.key = c.position[:len(key)]; !l.Deleted {
					c.link = l
				}
				if bytes.Compare(c.position, request.After) > 0 && !yield(c) {
					return
				}
			}
		}
	}
}
