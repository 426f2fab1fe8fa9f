package node

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"hopring/fsm"
	"hopring/internal/gossip"
	"hopring/internal/pb"
	"hopring/internal/reconcile"
	"hopring/internal/release"
	"hopring/ring"
)

// run takes the node from its start to serving.
func (n *Node) run() error {
	if err := n.enter(); err != nil {
		return err
	}
	n.checkDisk()
	control, err := n.host.Open(&n.control.Machine, n.controlLog)
	if err != nil {
		return err
	}
	// The shards start before the first peer is let in, so that a node alone serves at once.
	var caughtUp sync.WaitGroup
	view := n.control.View()
	if view != nil {
		if err := n.startShards(view, &caughtUp); err != nil {
			return err
		}
	}
	n.network.SetCluster(n.dir.Identity().Cluster)
	if n.gossip, err = gossip.Start(gossip.Config{
		Network: n.network, Packets: n.packets, Advertise: n.advertise, Secret: n.secret, Log: n.cfg.Log, Missing: n.missing,
	}); err != nil {
		return err
	}
	n.workers.Go(n.watch)
	if view == nil {
		if n.control.Await(n.ctx, 1) != nil {
			return nil
		}
		view = n.control.View()
		if err := n.startShards(view, &caughtUp); err != nil {
			return err
		}
	}
	if view.Placed(ring.Control).Leader == n.id {
		control.Campaign()
	}
	if err := n.startTally(); err != nil {
		return err
	}
	mover := reconcile.Mover{Host: n.host, Self: n.id, View: n.control.View, Reachable: n.network.Reachable, Log: n.cfg.Log}
	n.workers.Go(func() { mover.Run(n.ctx) })
	planner := reconcile.Planner{Leading: control.Leading, View: n.control.View, Down: n.downFor, Facts: n.facts, Propose: n.Change, Log: n.cfg.Log}
	n.workers.Go(func() { planner.Run(n.ctx) })
	n.startPurging()
	releaser := release.Releaser{Leading: control.Leading, View: n.control.View, Propose: n.ChangeVanity, IsRefusal: isRefusal, Log: n.cfg.Log}
	n.workers.Go(func() { releaser.Run(n.ctx) })
	n.codes.Prepare()

	for !n.catchUp(&n.control.Machine) && n.ctx.Err() == nil {
	}
	caughtUp.Wait()
	if n.ctx.Err() == nil {
		n.ready.Store(true)
		n.cfg.Log.Info("ready", "node", n.control.View().Member(n.id).GetName(), "peer", n.advertise)
	}
	n.describeSelf()
	return nil
}

// enter makes sure that the node has a cluster, and if it is a founder, the first state of its groups.
func (n *Node) enter() error {
	view := n.control.View()
	if view != nil && len(view.Cluster.Members) == 1 {
		// A node that was first started alone has a cluster of its own, which --join cannot undo.
		if err := n.enroller.CheckSeeds(n.ctx); err != nil {
			return err
		}
	}
	if err := n.enroller.Run(n.ctx); err != nil {
		return fmt.Errorf("cannot enter the cluster: %w", err)
	}
	id := n.dir.Identity()
	if id.SettledIn {
		return nil
	}
	if f := id.Founding; f != nil {
		for shard := range f.Cluster.Shards {
			if !ring.Holds(ring.Of(f.Cluster.Placement, shard), n.id) {
				continue
			}
			machine, err := n.store.Shard(shard, n.resolver)
			if err == nil {
				err = machine.Found(f)
			}
			if err != nil {
				return err
			}
		}
		if err := n.control.Found(f); err != nil {
			return err
		}
		n.cfg.Log.Info("formed a new cluster", "nodes", len(f.Cluster.Members), "shards", f.Cluster.Shards)
	}
	return n.dir.Update(func(id *pb.Identity) { id.SettledIn = true })
}

// leaderless is how long a starting replica looks for a leader before it serves what it has.
const leaderless = 3 * time.Second

// catchUp reports whether a machine is up to date, or as near as it can get without a leader.
func (n *Node) catchUp(m *fsm.Machine) bool {
	ctx, cancel := context.WithTimeout(n.ctx, leaderless)
	defer cancel()
	barrier, err := n.router.Barrier(ctx, m.Group())
	if err != nil {
		return errors.Is(ctx.Err(), context.DeadlineExceeded)
	}
	// If it takes longer than this, the barrier is old by then.
	soon, cancel := context.WithTimeout(n.ctx, time.Second)
	defer cancel()
	return m.Await(soon, barrier.Index) == nil
}
