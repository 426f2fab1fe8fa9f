package node

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"hopring/fsm"
	"hopring/internal/group"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/raftlog"
	"hopring/ring"
)

// replica is this node's place for one shard, which may be empty.
type replica struct {
	state *fsm.Shard
	log   raftlog.Store
	// running is nil while the node has no part in the shard. Only keep touches it.
	running *group.Group
	// current is false while a leader is known to be well ahead: after a start, a copy or a partition.
	current atomic.Bool
}

// openShards lets the shards be read, once the node has a cluster. Start calls it, because a visitor
// who found no replica on a node that is alone would wait in vain for a leader.
func (n *Node) openShards() (err error) {
	view := n.control.View()
	if view == nil || !n.dir.Identity().SettledIn || n.replicas[0].Load() != nil {
		return nil
	}
	for shard := range view.Cluster.Shards {
		r := &replica{}
		if r.state, err = n.store.Shard(shard, n.resolver); err != nil {
			return err
		}
		if r.log, err = n.shardLog.Shard(shard); err != nil {
			return err
		}
		n.replicas[shard].Store(r)
	}
	return nil
}

// startShards looks after every shard from now on. caughtUp waits for those that have data now.
func (n *Node) startShards(view *fsm.View, caughtUp *sync.WaitGroup) error {
	if err := n.openShards(); err != nil {
		return err
	}
	for shard := range view.Cluster.Shards {
		caughtUp.Add(1)
		n.workers.Go(func() { n.keep(n.replicas[shard].Load(), sync.OnceFunc(caughtUp.Done)) })
	}
	return nil
}

// keep runs a replica while the placement or its group wants one here, and drops it afterwards.
func (n *Node) keep(r *replica, caughtUp func()) {
	defer caughtUp()
	for {
		changed := *n.viewChanged.Load()
		placed := n.control.View().Placed(r.state.Group())
		wanted, empty := ring.Holds(placed, n.id), r.state.Applied().Index == 0
		// A replica that is short of disk cannot catch up, and others answer for it.
		if empty || r.current.Load() || n.diskFull.Load() {
			caughtUp()
		}
		var err error
		wait := watchEvery
		switch {
		case r.running == nil && (wanted || !empty):
			if r.running, err = n.host.Open(&r.state.Machine, r.log); err == nil && !empty && placed.Leader == n.id {
				r.running.Campaign()
			}
			wait = 0
		case r.running != nil && !wanted && n.released(r):
			err = n.drop(r)
		case !empty && (!r.current.Load() || !r.running.Following()):
			current := n.catchUp(&r.state.Machine)
			if r.current.Swap(current) == current {
				break
			}
			if wait = 0; !current {
				n.resolver.ShardReplaced(r.state.Group())
			}
		case r.running == nil:
			wait = time.Hour
		case wanted && !empty:
			wait = time.Second
		}
		if err != nil {
			n.fail(err)
			return
		}
		if !n.pause(wait, changed) {
			return
		}
	}
}

// released reports whether the shard's leader confirms members that leave this node out and are no older than those known here.
func (n *Node) released(r *replica) bool {
	ctx, cancel := context.WithTimeout(n.ctx, time.Second)
	defer cancel()
	barrier, err := n.router.Barrier(ctx, r.state.Group())
	if err != nil {
		return false
	}
	report, _ := peer.Report.Call(ctx, n.network, barrier.Leader, &pb.Empty{})
	for _, g := range report.GetGroups() {
		if a := g.Applied; g.Group == r.state.Group() {
			return a.Index >= barrier.Index && a.MembersIndex >= r.state.Applied().MembersIndex && !ring.Holds(a.Members, n.id)
		}
	}
	return false
}

// drop deletes a replica's data, and keeps its term and vote.
func (n *Node) drop(r *replica) error {
	r.running.Close()
	r.running = nil
	// It may have been added again since. Stopped, it can promise the group nothing more, so this answer holds.
	if !n.released(r) {
		return nil
	}
	r.current.Store(false)
	if err := r.state.Drop(); err != nil {
		return err
	}
	first, err1 := r.log.FirstIndex()
	last, err2 := r.log.LastIndex()
	return errors.Join(err1, err2, r.log.DeleteRange(first, last))
}
