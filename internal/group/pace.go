package group

import (
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"hopring/internal/clock"
	"hopring/internal/pb"
	"hopring/ring"
)

// A message costs far more than what it carries, so those that no writer waits for are held and go together.
const (
	// beatEvery is the tick on which all groups' heartbeats leave, in one packet for each peer.
	beatEvery = 200 * time.Millisecond
	// restFor is the tick for appends to a follower that the commit did not need, and how long a follower lets commits gather.
	restFor = 20 * time.Millisecond
)

// holdHeartbeat waits for the tick, unless the line is so slow that the last heartbeat left a whole tick ago.
func (t *transport) holdHeartbeat(id raft.ServerID) {
	stored, _ := t.beats.LoadOrStore(id, new(clock.Mark))
	last, _ := stored.(*clock.Mark)
	if wait := clock.UntilTick(beatEvery); last.Age() < beatEvery*3/2-wait {
		clock.Sleep(t.ctx, wait)
	}
	last.Set()
}

// rest holds the appends to a spare follower until the tick. It is called before an append, for one that comes after a lull,
// and after it, so that Raft gathers the next. So the quickest followers keep pace, and if one stalls another takes over within a tick.
func (t *transport) rest(id raft.ServerID, req *raft.AppendEntriesRequest, sent bool) {
	g := t.group
	if len(req.Entries) == 0 || len(req.Entries) == maxEntries || g.id == ring.Control || g.urged.Age() < 5*restFor || !g.follower(string(id)).spare {
		return
	}
	if wait := clock.UntilTick(restFor); sent || wait < restFor*3/4 {
		clock.Sleep(t.ctx, wait)
	}
}

// hasMajority reports whether the log up to index is on a majority without one follower. The caller holds the lock.
func (t *transport) hasMajority(without string, term, index uint64) bool {
	voters, have := t.group.Applied().Members.GetVoters(), 1
	for _, voter := range voters {
		if f := t.followers[voter]; voter != without && f.term == term && f.match >= index {
			have++
		}
	}
	return have >= ring.Quorum(len(voters))
}

// commitToShow returns the commit index that a follower's Raft is told of. Amid a run of batches that is mostly none, so
// that it applies many in one transaction. The empty entry that ends a run, or follows an urgent batch, is never held back.
func (g *Group) commitToShow(m *pb.RaftMessage) uint64 {
	if len(m.Entries) > 0 && g.shown.Age() < restFor && !slices.ContainsFunc(m.Entries, func(e *pb.LogEntry) bool { return !isBatch(e) }) {
		return 0
	}
	if m.Commit > 0 {
		g.shown.Set()
	}
	return m.Commit
}
