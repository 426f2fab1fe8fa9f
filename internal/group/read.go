package group

import (
	"context"
	"slices"

	"github.com/hashicorp/raft"

	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/ring"
)

// Witness is another replica's term, read after the read began. It saves asking that replica.
type Witness struct {
	Node string
	Term uint64
}

// ReadIndex returns an index that covers every write acknowledged before the
// call. A replica that has applied it can answer a linearizable read.
//
// Raft's VerifyLeader will not do: it counts non-voters, and replies to
// messages sent before the call. Here a majority of voters must say, after the
// call began, that they have seen no later term, so no later leader can exist.
func (g *Group) ReadIndex(ctx context.Context, witness Witness) (uint64, error) {
	r := g.raft()
	term := r.CurrentTerm()
	// Until a leader has committed a command, its commit index may be behind
	// the last leader's, or at an entry that the state machine never sees.
	if r.readable.Load() != term {
		if _, err := g.Propose(ctx, nil, false); err != nil {
			return 0, err
		}
	}
	index, voters := r.CommitIndex(), g.members().Voters
	if r.State() != raft.Leader || r.readable.Load() != term || r.CurrentTerm() != term {
		return 0, ErrNotLeader
	}

	missing := ring.Quorum(len(voters))
	voters = slices.DeleteFunc(voters, func(id string) bool {
		known := id == g.host.network.Self() || id == witness.Node && witness.Term > 0 && witness.Term <= term
		if known {
			missing--
		}
		return known
	})
	if missing > 0 && !g.confirm(ctx, voters, term, missing) {
		return 0, ErrNotLeader
	}
	// A quiet group's log ends in an empty entry whose commit the followers have not heard of. They need not.
	if applied := g.Applied(); applied.Index >= index {
		return min(index, applied.Changed), nil
	}
	return index, nil
}

// confirm reports whether enough of the voters are at term or before it.
func (g *Group) confirm(ctx context.Context, voters []string, term uint64, needed int) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	agreed := make(chan bool, len(voters))
	for _, id := range voters {
		go func() {
			reply, err := peer.Raft.Call(ctx, g.host.network, id, &pb.RaftMessage{Group: g.id, Kind: pb.RaftMessage_TERM})
			agreed <- err == nil && reply.Term <= term
		}()
	}
	for range voters {
		if <-agreed {
			if needed--; needed == 0 {
				return true
			}
		}
	}
	return false
}
