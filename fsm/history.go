package fsm

import (
	"hopring/internal/link"
	"hopring/internal/pb"
)

// changeKey wraps around, so that each change takes the place of the one that is no longer kept.
func changeKey(key []byte, nonce uint32, revision uint64) []byte {
	return append(clicksKey(key, nonce), byte(revision%link.KeptChanges))
}

// keptRevisions lists the revisions of l that have a change, newest first.
func keptRevisions(l *pb.Link) (revisions []uint64) {
	for r := l.Revision; r > 0 && len(revisions) < link.KeptChanges; r-- {
		revisions = append(revisions, r)
	}
	return revisions
}

// revise makes l the next revision of the link at p.
func (t *txn) revise(p spot, l *pb.Link, user string, at int64) {
	l.Revision, l.UpdatedAt = p.link().Revision+1, at
	change := link.Difference(p.link(), l)
	change.User, change.At = user, at
	t.put(rowChange, changeKey(p.key, l.Nonce, l.Revision), change)
	t.replace(p, l)
}

func (r *rows) history(key []byte, l *pb.Link) *pb.History {
	h := &pb.History{}
	for _, revision := range keptRevisions(l) {
		// An edit since l was read may have taken the oldest one's place.
		if change := (&pb.Change{}); r.get(rowChange, changeKey(key, l.Nonce, revision), change) && change.Revision == revision {
			h.Changes = append(h.Changes, change)
		}
	}
	return h
}
