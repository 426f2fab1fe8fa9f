package fsm

import (
	"encoding/binary"
	"errors"
	"slices"

	"hopring/internal/auth"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/settings"
)

// putHoldings restores links. Those that are there already stay as they are, so it can be repeated.
func putHoldings(t *txn, put *pb.Holdings) *pb.Result {
	for _, h := range put.Holdings {
		if slices.ContainsFunc(t.bucket(h.Key).Links, func(l *pb.Link) bool { return !l.Deleted }) {
			continue
		}
		t.put(rowLinks, h.Key, h.Bucket)
		for i, l := range h.Bucket.GetLinks() {
			if l.Deleted {
				continue
			}
			t.enter(h.Key, link.Claim(link.Domain(h.Key), l))
			if i < len(h.Clicks) && h.Clicks[i] > 0 {
				t.set(rowClicks, clicksKey(h.Key, l.Nonce), binary.AppendUvarint(nil, h.Clicks[i]))
			}
		}
	}
	return done
}

// CheckData refuses control data that would stop the machine or lock everyone out.
func CheckData(data *pb.ControlData) error {
	if len(data.Keys) == 0 || slices.ContainsFunc(data.Keys, func(k *pb.Key) bool { return len(k.Hash) != len(auth.KeyHash{}) }) {
		return errors.New("it has no usable API key")
	}
	_, err := settings.Read(data.Settings)
	return err
}

func (t *txn) restore(c *pb.Cluster, r *pb.Restore) *pb.Result {
	if c.Restoring != r.Checksum && (c.Restoring != "" || r.Phase != pb.Restore_BEGIN) {
		return refuse("the cluster is in the middle of restoring another backup, whose checksum starts %.12s; finish with that file, or start a new cluster", c.Restoring)
	}
	switch r.Phase {
	case pb.Restore_BEGIN:
		c.Restoring = r.Checksum
	case pb.Restore_ABANDON:
		c.Restoring = ""
	case pb.Restore_FINISH:
		c.Restoring, c.Restored = "", r.Checksum
		c.Settings, c.CodeKey = r.Data.Settings, r.CodeKey
		t.clear(rowKey)
		for _, key := range r.Data.Keys {
			t.put(rowKey, key.Hash, key)
		}
	}
	return done
}

// clear deletes every row of a kind.
func (t *txn) clear(kind byte) {
	t.touched[kind] = true
	bounds := kindBounds(t.group, kind)
	t.fail(t.batch.DeleteRange(bounds.LowerBound, bounds.UpperBound, nil))
}
