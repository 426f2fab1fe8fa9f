package fsm

import (
	"cmp"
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
			t.reindex(h.Key, nil, l, link.Claim(link.Domain(h.Key), l))
			if i < len(h.Histories) {
				for _, change := range h.Histories[i].Changes {
					t.put(rowChange, changeKey(h.Key, l.Nonce, change.Revision), change)
				}
			}
		}
	}
	for _, given := range put.Ledgers {
		l := t.ledger(clicksKey(given.Key, given.Nonce))
		l.total, l.tally.Bots, l.tally.Owner = given.Clicks, given.Bots, given.Owner
		for _, d := range given.Days {
			if len(l.totals(d.Day, d.Day)) == 0 {
				t.addDay(l, d)
			}
		}
		t.save(l)
	}
	t.addPiles()
	return done
}

// CheckData refuses control data that would stop the machine or lock everyone out.
func CheckData(data *pb.ControlData) error {
	if !slices.ContainsFunc(data.Users, isAdmin) || slices.ContainsFunc(data.Keys, func(k *pb.Key) bool { return len(k.Hash) != len(auth.KeyHash{}) }) {
		return errors.New("it has no admin, or a malformed key")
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
	case pb.Restore_FILE:
		t.put(rowFile, r.File.Digest, r.File)
	case pb.Restore_FINISH:
		if slices.ContainsFunc(r.Data.Vanity.GetVersions(), func(v *pb.Version) bool { return t.vanityFile(v.Digest) == nil }) {
			return refuse("some of the backup's vanity files have not been sent; run the restore again")
		}
		c.Restoring, c.Restored = "", r.Checksum
		c.Settings, c.Adopted, c.VisitorKey, c.CodeKey = r.Data.Settings, r.Data.Adopted, r.Data.VisitorKey, r.CodeKey
		for _, kind := range []byte{rowUser, rowKey, rowDomain, rowBlocked} {
			bounds := kindBounds(t.group, kind)
			t.fail(t.batch.DeleteRange(bounds.LowerBound, bounds.UpperBound, nil))
		}
		t.replaced = true
		t.putData(r.Data)
	}
	return done
}

func (t *txn) putData(data *pb.ControlData) {
	for _, u := range data.Users {
		t.putUser(u)
	}
	for _, k := range data.Keys {
		t.put(rowKey, keyRow(k), k)
	}
	for _, d := range data.Domains {
		t.put(rowDomain, []byte(d.Name), d)
	}
	t.putVanity(cmp.Or(data.Vanity, &pb.Vanity{}))
	changeBlocklist(t, &pb.ChangeBlocklist{Add: data.Blocklist})
}
