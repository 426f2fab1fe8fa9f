package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hopring/internal/enrol"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/wire"
)

const (
	// farewell is how long a removed node goes on answering, so that `hopring remove` can see the end through it.
	farewell = 2 * time.Second
	// doubtFor outlasts the pause between a stranger's tries.
	doubtFor = 30 * time.Second
)

// admit adds a node that asks to join.
func (n *Node) admit(ctx context.Context, m *pb.Member) error {
	if _, err := n.View(); err != nil {
		return err
	}
	view, err := n.FreshView(ctx)
	if err != nil {
		return err
	}
	add := &pb.AddMember{Member: m}
	if old := view.Named(m.Name); old != nil && !n.facts(ctx).Alive(old.Id) {
		add.Replaces = old.Id
	}
	if _, _, err = n.propose(&pb.Command{Op: &pb.Command_AddMember{AddMember: add}}); isRefusal(err) {
		return enrol.Refusal(err.Error())
	}
	if err == nil {
		n.cfg.Log.Info("a node joined", "node", m.Name, "address", m.Address, "replaces_a_dead_one", add.Replaces != "")
	}
	return err
}

// Remove starts moving a node's replicas away, after which it stops being a member. With dryRun it only checks.
func (n *Node) Remove(ctx context.Context, name string, force, dryRun bool) (*wire.Removal, error) {
	facts := n.freshFacts(ctx)
	i := slices.IndexFunc(facts.Cluster.Members, func(m *pb.Member) bool { return m.Name == name })
	if i < 0 && slices.Contains(facts.Cluster.RemovedNames, name) {
		return &wire.Removal{Node: name, Moves: []wire.Move{}, Copies: len(facts.Cluster.Placement.Shards[0].Voters)}, nil
	}
	if i < 0 {
		return nil, ErrNoSuchNode
	}
	m := facts.Cluster.Members[i]
	removal, err := facts.Removal(m, force || m.Leaving)
	if err != nil {
		return nil, Refusal(err.Error())
	}
	if dryRun || m.Leaving {
		return removal, nil
	}
	return removal, n.Change(ctx, &pb.Command{Op: &pb.Command_Leave{Leave: &pb.Leave{Node: m.Id, Roster: facts.Cluster.Roster}}})
}

func (n *Node) isRemoved(node string) bool {
	view := n.control.View()
	return view != nil && slices.Contains(view.Cluster.Removed, node)
}

// wasRemoved stops the node for good.
func (n *Node) wasRemoved() {
	if n.removed.Swap(true) {
		return
	}
	if err := n.dir.Update(func(id *pb.Identity) { id.Removed = true }); err != nil {
		n.cfg.Log.Error("cannot note the removal in the data folder", "error", err)
	}
	wait := farewell
	if !n.ready.Load() {
		wait = 0 // It was removed while it was down, and what it holds is stale.
	}
	time.AfterFunc(wait, func() { n.fail(n.removal()) })
}

func (n *Node) removal() error {
	return fmt.Errorf("this node has been removed from its cluster; to join again, start it on an empty folder instead of %s", n.cfg.Data)
}

// metStranger doubts a cluster of one with no links when another cluster dials it for a member.
// Its 404s would be false if it is that member, back without its disk and without --join.
func (n *Node) metStranger(stranger *peer.ForeignError) {
	view := n.control.View()
	if !stranger.MeantAnother || view == nil || len(view.Cluster.Members) > 1 {
		return
	}
	for _, g := range n.host.Groups() {
		if g.Applied().Links > 0 {
			return
		}
	}
	if !n.inDoubt() {
		n.cfg.Log.Error("another cluster expects one of its members here, so this node has probably lost its disk and been started without --join; "+
			"it answers 503. Empty its data folder and start it with --join", "join", stranger.Hello.Address)
	}
	n.doubted.Set()
}

func (n *Node) inDoubt() bool { return n.doubted.Age() < doubtFor }

// describeSelf brings this node's entry in the control state in line with its flags and address.
func (n *Node) describeSelf() {
	for {
		m := n.control.View().Member(n.id)
		if m == nil || m.Leaving {
			return
		}
		want := m.CloneVT()
		want.Name, want.Zone = cmp.Or(n.cfg.Name, m.Name), cmp.Or(n.cfg.Zone, m.Zone)
		want.Address, want.ReadOnly = n.advertise, n.cfg.ReadOnly
		if want.EqualVT(m) {
			return
		}
		if err := n.Change(n.ctx, &pb.Command{Op: &pb.Command_DescribeMember{DescribeMember: want}}); isRefusal(err) {
			n.fail(err)
			return
		}
		if !n.pause(time.Second, nil) {
			return
		}
	}
}
