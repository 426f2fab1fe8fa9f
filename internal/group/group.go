// Package group runs this node's replica of a Raft group, control or shard.
// It is the only owner of a raft.Raft, and works around that library's traps.
//
// Invariants: a proposal succeeds only once a majority of voters has synced
// it; a read index covers every write acknowledged before it was asked for;
// the log is never cut past what the state has made durable.
package group

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"hopring/fsm"
	"hopring/internal/clock"
	"hopring/internal/pb"
	"hopring/internal/raftlog"
	"hopring/ring"
)

const (
	// timeout is how long a follower waits for a silent leader, at least, unless Suspect cuts it short.
	// A leader goes on without a majority for as long, since no read rests on its lease.
	timeout = time.Second
	// maxEntries is all that a distant follower gets for each round trip, without a pipeline.
	maxEntries = 256
)

// ErrNotLeader means that the request must go to another node. A proposal may still take effect.
var ErrNotLeader = errors.New("this node does not lead the group")

// ErrDiskFull means that a replica takes no more data until its disk has room.
var ErrDiskFull = errors.New("a node that holds the shard is short of disk; `hopring status` names it")

// Group is one running replica.
type Group struct {
	id      ring.Group
	host    *Host
	machine *fsm.Machine
	store   raftlog.Store
	log     *slog.Logger

	// current changes only when a stuck Raft is restarted.
	current atomic.Pointer[instance]

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	// announce wakes the goroutine that tells followers of a commit.
	announce *time.Timer
	// urged is when a leader last took an urgent batch, and shown when a follower last told its Raft of a commit.
	urged, shown clock.Mark
	// mismatched is set while the leader's entries do not fit onto this replica's log.
	mismatched atomic.Bool
	// stuckSince is when proposals began to be refused for a leadership transfer.
	stuckSince clock.Mark
	// appliedBytes counts what the log has gained since it was last cut.
	appliedBytes atomic.Int64
	// sending counts the snapshots on their way to followers; sent is when the last one ended.
	sending atomic.Int32
	sent    clock.Mark
	// installing admits one incoming snapshot at a time, and staged is that one.
	installing sync.Mutex
	staged     atomic.Pointer[incoming]
}

// instance is one life of the group's Raft.
type instance struct {
	*raft.Raft
	transport *transport
	log       *overlapped
	// readable is the last term in which this node has committed an entry as leader.
	readable atomic.Uint64
}

func (g *Group) raft() *instance { return g.current.Load() }

func (g *Group) start() error {
	if err := g.reconcileLog(); err != nil {
		return fmt.Errorf("check the log of %s: %w", ring.Name(g.id), err)
	}
	cfg := raft.DefaultConfig()
	cfg.LocalID = raft.ServerID(g.host.network.Self())
	cfg.Logger = hclog.NewNullLogger()
	cfg.HeartbeatTimeout, cfg.ElectionTimeout, cfg.LeaderLeaseTimeout = timeout, timeout, timeout
	cfg.CommitTimeout = g.host.tuning.commitTimeout
	cfg.BatchApplyCh, cfg.MaxAppendEntries = true, maxEntries
	cfg.NoSnapshotRestoreOnStart = true
	cfg.ShutdownOnRemove = false
	cfg.NoLegacyTelemetry = true
	// trim decides when to cut the log, by bytes as well as entries.
	cfg.SnapshotInterval, cfg.SnapshotThreshold = 24*time.Hour, 1<<62

	r := &instance{log: &overlapped{Store: g.store, group: g}}
	cache, err := newRecent(r.log)
	if err != nil {
		return err
	}
	r.transport = newTransport(g, r)
	if r.Raft, err = raft.NewRaft(cfg, machine{g}, cache, r.log, snapshots{g}, r.transport); err != nil {
		return fmt.Errorf("start %s: %w", ring.Name(g.id), err)
	}
	// The old leader may have gone before it could announce its last commit.
	r.RegisterObserver(raft.NewObserver(nil, false, func(o *raft.Observation) bool {
		if state, ok := o.Data.(raft.RaftState); ok && state == raft.Leader {
			g.announce.Reset(0)
		}
		return false
	}))
	close(r.transport.started)
	g.current.Store(r)
	return nil
}

// reconcileLog wipes a log that the state has left behind, which is what a
// crash leaves between installing or dropping the state and wiping the log.
func (g *Group) reconcileLog() error {
	applied := g.machine.Applied()
	if term, _ := g.store.GetUint64([]byte(raftlog.CurrentTerm)); term < applied.Term {
		if err := g.store.SetUint64([]byte(raftlog.CurrentTerm), applied.Term); err != nil {
			return err
		}
	}
	first, err := g.store.FirstIndex()
	if err != nil {
		return err
	}
	last, err := g.store.LastIndex()
	if err != nil || last == 0 || applied.Index > 0 && first == applied.Index+1 {
		return err
	}
	if applied.Index > 0 && first > applied.Index {
		return fmt.Errorf("it starts at entry %d, but the state ends at %d; start this node again on an empty folder with --join", first, applied.Index)
	}
	var entry raft.Log
	switch err := g.store.GetLog(applied.Index, &entry); {
	case err == nil && entry.Term == applied.Term:
		return nil
	case err != nil && !errors.Is(err, raft.ErrLogNotFound):
		return err
	}
	return g.store.DeleteRange(first, last)
}

func (r *instance) stop() {
	r.transport.cancel() // Shutdown waits for the calls that the transport holds.
	_ = r.Shutdown().Error()
	r.log.settled()
}

// Close stops the replica and leaves its data.
func (g *Group) Close() {
	g.host.mu.Lock()
	delete(g.host.groups, g.id)
	g.cancel()
	g.host.mu.Unlock()
	g.workers.Wait()
	g.raft().stop()
	// A snapshot that is being installed still uses the machine.
	g.installing.Lock()
	defer g.installing.Unlock()
}

// spawn runs f until the group closes.
func (g *Group) spawn(f func()) {
	g.host.mu.RLock()
	defer g.host.mu.RUnlock()
	if g.ctx.Err() == nil {
		g.workers.Go(f)
	}
}

// ID returns the group's number.
func (g *Group) ID() ring.Group { return g.id }

// Leader returns the node that this replica believes to lead, if any.
func (g *Group) Leader() string {
	_, id := g.raft().LeaderWithID()
	return string(id)
}

// Leading reports whether this replica believes that it leads.
func (g *Group) Leading() bool { return g.raft().State() == raft.Leader }

// Following reports whether the replica leads, or is in touch with a leader and takes its entries.
func (g *Group) Following() bool {
	return g.Leading() || time.Since(g.raft().LastContact()) < timeout && !g.mismatched.Load()
}

// short reports whether the replica must not grow. The control group is small, and is needed to move shards away.
func (g *Group) short() bool { return g.id != ring.Control && g.host.diskFull.Load() }

// Term returns the replica's term.
func (g *Group) Term() uint64 { return g.raft().CurrentTerm() }

// Applied returns how far the replica's state has come.
func (g *Group) Applied() *pb.Applied { return g.machine.Applied() }

// Await returns once the replica has applied index, or with ctx's error.
func (g *Group) Await(ctx context.Context, index uint64) error { return g.machine.Await(ctx, index) }

// wait bounds a future. Raft's own timeouts cover only the queueing, and a
// future that is queued at shutdown never resolves.
func (r *instance) wait(ctx context.Context, begin func() raft.Future) error {
	result := make(chan error, 1)
	go func() { result <- begin().Error() }()
	select {
	case err := <-result:
		return err
	case <-r.transport.ctx.Done():
		return raft.ErrRaftShutdown
	case <-ctx.Done():
		return ctx.Err()
	}
}
