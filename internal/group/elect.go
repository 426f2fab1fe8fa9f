package group

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"hopring/internal/clock"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/ring"
)

// askEvery paces a replica that has lost its leader while the other voters have not.
const askEvery = 20 * time.Millisecond

// Suspect starts early elections in the groups that a node leads, which has gone out of reach.
// A false alarm is harmless: a replica stands only if a majority has lost the leader too.
func (h *Host) Suspect(node string) {
	for _, g := range h.Groups() {
		if g.Leader() == node {
			g.spawn(func() { g.hurry(false) })
		}
	}
}

// Campaign makes a replica that has just started stand for election now, rather than after a timeout.
func (g *Group) Campaign() { g.spawn(func() { g.hurry(true) }) }

// hurry stands for election as soon as the voters agree, unless a leader or a new term comes first.
// Raft's own pre-vote will not do, since a voter refuses that until its timeout has run out.
func (g *Group) hurry(preferred bool) {
	self, term := g.host.network.Self(), g.Term()
	for end := time.Now().Add(3 * timeout); time.Now().Before(end) && g.Term() == term && g.orphaned() && g.mayLead(); {
		question := &pb.RaftMessage{Group: g.id, Kind: pb.RaftMessage_ORPHANED, Term: term, Transfer: preferred}
		// The leader may be back by the time that all have answered.
		if question.LogIndex, question.LogTerm = g.lastEntry(); g.backed(question) && g.orphaned() {
			// A replica that is standing already ignores this, and goes on at Raft's pace.
			_, _ = g.receive(g.ctx, self, &pb.RaftMessage{Kind: pb.RaftMessage_TIMEOUT_NOW, Term: term})
			return
		}
		if !clock.Sleep(g.ctx, askEvery) {
			return
		}
	}
}

func (g *Group) lastEntry() (index, term uint64) {
	var entry raft.Log
	if r := g.raft(); r.log.GetLog(r.LastIndex(), &entry) == nil {
		return entry.Index, entry.Term
	}
	return g.Applied().Index, g.Applied().Term
}

func (g *Group) orphaned() bool { return g.Leader() == "" || !g.host.network.Reachable(g.Leader()) }

func (g *Group) mayLead() bool {
	return !g.host.retiring.Load() && !g.short() && slices.Contains(g.members().Voters, g.host.network.Self())
}

// backed reports whether a majority of the voters answers, and none objects. So at most one stands, and no vote is split.
func (g *Group) backed(question *pb.RaftMessage) bool {
	voters := g.members().Voters
	replies := make(chan *pb.RaftMessage, len(voters))
	for _, id := range voters {
		go func() {
			reply, _ := peer.Raft.Call(g.ctx, g.host.network, id, question) // One that is out of reach has no say.
			replies <- reply
		}()
	}
	backers := 0
	for range voters {
		if reply := <-replies; reply.GetOk() {
			backers++
		} else if reply != nil {
			return false
		}
	}
	return backers >= ring.Quorum(len(voters))
}

// backs reports whether this replica has no leader either, and would rather have the asker lead than do so itself.
func (g *Group) backs(asker string, question *pb.RaftMessage) bool {
	self := g.host.network.Self()
	index, term := g.lastEntry()
	switch ahead := cmp.Or(cmp.Compare(term, question.LogTerm), cmp.Compare(index, question.LogIndex)); {
	case !g.orphaned() || g.Term() > question.Term || ahead > 0:
		return false
	case ahead < 0 || question.Transfer || asker == self || !g.mayLead():
		return true
	}
	// Turned by the group's number, so that no one node inherits them all.
	return asker < self == (g.id%2 == 0)
}

// retire hands leadership to any voter that can take it.
func (g *Group) retire(ctx context.Context) {
	voters := g.members().Voters
	for i := range voters {
		id := voters[(i+int(g.id))%len(voters)]
		if g.Leading() && id != g.host.network.Self() && g.CaughtUp(id) {
			_ = g.handOver(ctx, id) // The next voter is tried, and failing all, the others elect one.
		}
	}
}
