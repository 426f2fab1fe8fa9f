package group

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/raft"

	"hopring/internal/pb"
)

// quiet is how long after its last batch a group commits an empty entry.
const quiet = 25 * time.Millisecond

// Propose commits an encoded batch and returns its answer. After an error the
// batch may or may not have taken effect. Followers are told of an urgent
// batch's commit at once, and of others when the group falls quiet.
func (g *Group) Propose(ctx context.Context, batch []byte, urgent bool) (*pb.Answer, error) {
	if len(batch) > 0 && g.short() && g.Leading() {
		return nil, ErrDiskFull
	}
	if urgent {
		g.urged.Set()
	}
	answer, err := g.commit(ctx, batch)
	switch {
	case err != nil:
	case urgent:
		g.announce.Reset(0)
	default:
		g.announce.Reset(quiet)
	}
	return answer, err
}

func (g *Group) commit(ctx context.Context, data []byte) (*pb.Answer, error) {
	r := g.raft()
	term := r.CurrentTerm()
	if r.State() != raft.Leader {
		return nil, ErrNotLeader
	}
	var future raft.ApplyFuture
	err := r.wait(ctx, func() raft.Future {
		future = r.Apply(data, timeout)
		return future
	})
	switch {
	case errors.Is(err, raft.ErrLeadershipTransferInProgress):
		if !g.stuckSince.IsSet() {
			g.stuckSince.Set()
		}
		return nil, ErrNotLeader
	case errors.Is(err, raft.ErrNotLeader), errors.Is(err, raft.ErrLeadershipLost), errors.Is(err, raft.ErrRaftShutdown):
		return nil, ErrNotLeader
	case err != nil:
		return nil, err
	}
	g.stuckSince.Clear()
	if r.CurrentTerm() == term {
		r.readable.Store(term)
	}
	answer, _ := future.Response().(*pb.Answer)
	return answer, nil
}

// announceCommits commits an empty entry when the timer says so. Followers
// learn of a commit only from the next append, never from a heartbeat.
func (g *Group) announceCommits() {
	for {
		select {
		case <-g.announce.C:
			// A new leader knows what is committed only once its first entry is, so it needs a second.
			// If this node no longer leads, the next leader does it.
			isNew := g.raft().readable.Load() != g.Term()
			if _, err := g.commit(g.ctx, nil); err == nil && isNew {
				g.announce.Reset(0)
			}
		case <-g.ctx.Done():
			return
		}
	}
}
