package group

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/raft"

	"hopring/internal/clock"
	"hopring/internal/pb"
	"hopring/ring"
)

// members returns the latest configuration, which may not be committed yet.
func (g *Group) members() *pb.Replicas {
	return replicasOf(g.raft().GetConfiguration().Configuration())
}

// CaughtUp reports, on a leader, whether a replica is in reach and has had all that was committed within the last second.
func (g *Group) CaughtUp(node string) bool {
	if node == g.host.network.Self() {
		return true
	}
	return time.Since(g.follower(node).current) < timeout && g.host.network.Reachable(node)
}

// follower returns what this leader has learned of a replica in its term.
func (g *Group) follower(node string) follower {
	t := g.raft().transport
	t.mu.Lock()
	defer t.mu.Unlock()
	if f := t.followers[node]; f.term == g.Term() {
		return f
	}
	return follower{}
}

// Sending reports whether the replica is copying its state to another.
func (g *Group) Sending() bool { return g.sending.Load() > 0 }

// Report describes the replica for status.
func (g *Group) Report() *pb.GroupReport {
	report := &pb.GroupReport{Group: g.id, Term: g.Term(), Leading: g.Leading(), Applied: g.Applied()}
	for _, id := range ring.Holders(report.Applied.Members) {
		switch applied := report.Applied.Index; {
		case !report.Leading:
		case g.CaughtUp(id):
			report.CaughtUp = append(report.CaughtUp, id)
		default:
			report.Lag = max(report.Lag, applied-min(applied, g.follower(id).match))
		}
	}
	return report
}

// Take makes one change to the group, unless its members have changed since the log entry at basis.
func (g *Group) Take(ctx context.Context, step ring.Step, basis uint64) error {
	if step.Action == ring.HandOver {
		return g.handOver(ctx, step.Node)
	}
	r, id := g.raft(), raft.ServerID(step.Node)
	if step.Action == ring.AddReader {
		// It may have been here before and dropped its copy since.
		r.transport.mu.Lock()
		delete(r.transport.followers, step.Node)
		r.transport.mu.Unlock()
	}
	err := r.wait(ctx, func() raft.Future {
		switch step.Action {
		case ring.AddReader:
			return r.AddNonvoter(id, raft.ServerAddress(id), basis, timeout)
		case ring.Promote:
			return r.AddVoter(id, raft.ServerAddress(id), basis, timeout)
		case ring.Demote:
			return r.DemoteVoter(id, basis, timeout)
		default:
			return r.RemoveServer(id, basis, timeout)
		}
	})
	g.announce.Reset(0)
	return err
}

func (g *Group) handOver(ctx context.Context, node string) error {
	r := g.raft()
	err := r.wait(ctx, func() raft.Future {
		return r.LeadershipTransferToServer(raft.ServerID(node), raft.ServerAddress(node))
	})
	if err != nil {
		return err
	}
	// Raft reports success on any loss of leadership, so see who won.
	for end := time.Now().Add(timeout); g.Leader() == "" && time.Now().Before(end) && clock.Sleep(ctx, 5*time.Millisecond); {
	}
	if winner := g.Leader(); winner != node {
		return fmt.Errorf("leadership went to %q instead", winner)
	}
	return nil
}
