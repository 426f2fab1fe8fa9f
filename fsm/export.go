package fsm

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/pb"
)

// Holdings calls use on everything that a shard's snapshot has under each key, in order, until it fails.
func (s *Snapshot) Holdings(use func(*pb.Holding) error) (err error) {
	// A clone sees the same moment.
	totals, err := s.iter.Clone(pebble.CloneOptions{IterOptions: kindBounds(s.group, rowClicks)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, totals.Close()) }()
	bounds := kindBounds(s.group, rowLinks)
	s.iter.SetBounds(bounds.LowerBound, bounds.UpperBound)
	for ok := s.iter.First(); ok; ok = s.iter.Next() {
		h := &pb.Holding{Key: slices.Clone(s.iter.Key()[rowPrefix:]), Bucket: &pb.Bucket{}}
		if err := h.Bucket.UnmarshalVT(s.iter.Value()); err != nil {
			return err
		}
		for _, l := range h.Bucket.Links {
			total, _ := binary.Uvarint(seek(totals, rowKeyOf(s.group, rowClicks, clicksKey(h.Key, l.Nonce))))
			h.Clicks = append(h.Clicks, total)
		}
		if err := errors.Join(totals.Error(), use(h)); err != nil {
			return err
		}
	}
	return s.iter.Error()
}

// Data returns the part of the view that a backup keeps.
func (v *View) Data() *pb.ControlData {
	return &pb.ControlData{Settings: v.Cluster.Settings, Keys: slices.Collect(maps.Values(v.keys))}
}
