package fsm

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/pb"
)

// Holdings calls use on everything that a shard's snapshot has under each key, in order, until it fails.
func (s *Snapshot) Holdings(use func(*pb.Holding) error) (err error) {
	// Clones see the same moment.
	totals, err := s.iter.Clone(pebble.CloneOptions{IterOptions: kindBounds(s.group, rowClicks)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, totals.Close()) }()
	changes, err := s.iter.Clone(pebble.CloneOptions{IterOptions: kindBounds(s.group, rowChange)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, changes.Close()) }()
	bounds := kindBounds(s.group, rowLinks)
	s.iter.SetBounds(bounds.LowerBound, bounds.UpperBound)
	for ok := s.iter.First(); ok; ok = s.iter.Next() {
		h := &pb.Holding{Key: slices.Clone(s.iter.Key()[rowPrefix:]), Bucket: &pb.Bucket{}}
		if err := h.Bucket.UnmarshalVT(s.iter.Value()); err != nil {
			return err
		}
		for _, l := range h.Bucket.Links {
			total, _ := binary.Uvarint(seek(totals, rowKeyOf(s.group, rowClicks, clicksKey(h.Key, l.Nonce))))
			history := &pb.History{}
			for _, revision := range keptRevisions(l) {
				change := &pb.Change{}
				err = errors.Join(err, change.UnmarshalVT(seek(changes, rowKeyOf(s.group, rowChange, changeKey(h.Key, l.Nonce, revision)))))
				history.Changes = append(history.Changes, change)
			}
			h.Clicks, h.Histories = append(h.Clicks, total), append(h.Histories, history)
		}
		if err := errors.Join(err, totals.Error(), changes.Error(), use(h)); err != nil {
			return err
		}
	}
	return s.iter.Error()
}

// Data returns the part of the view that a backup keeps.
func (v *View) Data() *pb.ControlData {
	return &pb.ControlData{
		Settings: v.Cluster.Settings, VisitorKey: v.Cluster.VisitorKey,
		Users: v.users.Values(), Keys: v.keys.Values(), Domains: v.domains.Values(), Blocklist: v.blocked.Keys(),
	}
}
