package fsm

import (
	"errors"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/pb"
	"hopring/internal/polite"
)

// Export hands use all of a shard's snapshot, in frames of about some bytes, until it fails.
func (s *Snapshot) Export(frameBytes int, use func(*pb.Holdings) error) (err error) {
	// A clone sees the same moment.
	beside, err := s.iter.Clone(pebble.CloneOptions{})
	if err != nil {
		return err
	}
	r := &rows{from: iterated{s.iter, beside}, group: s.group, pace: new(polite.Pace)}
	frame, size := &pb.Holdings{}, 0
	grow := func(by int) {
		if size += by; size >= frameBytes && r.err == nil {
			r.fail(use(frame))
			frame, size = &pb.Holdings{}, 0
		}
	}
	for key, value := range r.scan(rowLinks, nil, nil) {
		h := &pb.Holding{Key: slices.Clone(key), Bucket: &pb.Bucket{}}
		r.fail(h.Bucket.UnmarshalVT(value))
		for _, l := range h.Bucket.Links {
			h.Histories = append(h.Histories, r.history(key, l))
		}
		frame.Holdings = append(frame.Holdings, h)
		grow(h.SizeVT())
	}
	for id, value := range r.scan(rowClicks, nil, nil) {
		l := r.newLedger(slices.Clone(id), value)
		// A link's days can be too many for one frame.
		for days := l.totals(0, math.MaxUint32); ; {
			part := &pb.Ledger{Owner: l.tally.Owner, Clicks: l.total, Bots: l.tally.Bots}
			part.Key, part.Nonce = splitClicksKey(l.id)
			for taken := 0; len(days) > 0 && taken < frameBytes; days = days[1:] {
				d := l.detail(days[0].Day)
				part.Days, taken = append(part.Days, d), taken+d.SizeVT()
			}
			frame.Ledgers = append(frame.Ledgers, part)
			if grow(part.SizeVT()); len(days) == 0 {
				break
			}
		}
	}
	if size > 0 {
		grow(frameBytes)
	}
	return errors.Join(r.err, beside.Close())
}

// Data returns the part of the view that a backup keeps.
func (v *View) Data() *pb.ControlData {
	return &pb.ControlData{
		Settings: v.Cluster.Settings, VisitorKey: v.Cluster.VisitorKey, Vanity: v.Vanity, Adopted: v.Cluster.Adopted,
		Users: v.users.Values(), Keys: v.keys.Values(), Domains: v.domains.Values(), Blocklist: v.blocked.Keys(),
	}
}
