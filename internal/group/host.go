package group

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/raftlog"
	"hopring/ring"
)

// maxTransfers is how many snapshots a node sends at once, so that moves leave it time for visitors.
const maxTransfers = 2

var errNotHere = errors.New("this node runs no replica of the group")

// tuning is what tests must change to reach a trap quickly.
type tuning struct {
	// commitTimeout is long, to keep idle groups cheap; announcing makes up for it.
	commitTimeout time.Duration
	// The log is cut when it has gained this many entries or bytes, and keeps at least minTrailing entries.
	trimEntries, minTrailing uint64
	trimBytes                int64
	// stuckAfter is how long a leadership transfer may block proposals before Raft is restarted.
	stuckAfter time.Duration
}

// Host is the set of replicas on one node. It hands them what arrives from the network.
type Host struct {
	network *peer.Network
	log     *slog.Logger
	fatal   func(error)
	tuning  tuning
	// transfers holds a token for each snapshot being sent.
	transfers chan struct{}
	retiring  atomic.Bool
	diskFull  atomic.Bool

	mu     sync.RWMutex
	groups map[ring.Group]*Group
}

// NewHost returns a host with no replicas. fatal reports a fault that a replica cannot go on from.
func NewHost(network *peer.Network, log *slog.Logger, fatal func(error)) *Host {
	h := &Host{
		network: network, log: log, fatal: fatal,
		tuning:    tuning{commitTimeout: 2 * time.Second, trimEntries: 8192, minTrailing: 256, trimBytes: 8 << 20, stuckAfter: 5 * timeout},
		transfers: make(chan struct{}, maxTransfers),
		groups:    map[ring.Group]*Group{},
	}
	peer.Raft.Serve(network, h.receive)
	network.ServeStream(peer.Snapshot, h.receiveSnapshot)
	return h
}

// Open starts a replica. With an empty machine, it waits for a leader to add it.
func (h *Host) Open(machine *fsm.Machine, store raftlog.Store) (*Group, error) {
	g := &Group{
		id: machine.Group(), host: h, machine: machine, store: store,
		log: h.log.With("group", ring.Name(machine.Group())), announce: time.NewTimer(time.Hour),
	}
	g.announce.Stop()
	g.ctx, g.cancel = context.WithCancel(context.Background())
	if err := g.start(); err != nil {
		g.cancel()
		return nil, err
	}
	g.workers.Go(g.announceCommits)
	g.workers.Go(g.maintain)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.groups[g.id] = g
	return g, nil
}

// Group returns this node's replica of a group, or nil.
func (h *Host) Group(id ring.Group) *Group {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.groups[id]
}

// Groups returns the running replicas.
func (h *Host) Groups() []*Group {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Values(h.groups))
}

// SetDiskFull makes the shards' replicas refuse data, and leave leading to others where they can.
func (h *Host) SetDiskFull(full bool) { h.diskFull.Store(full) }

// Retire hands over every leadership that another node can take, and accepts no more.
func (h *Host) Retire(ctx context.Context) {
	h.retiring.Store(true)
	var handovers sync.WaitGroup
	for _, g := range h.Groups() {
		handovers.Go(func() { g.retire(ctx) })
	}
	handovers.Wait()
}

// Close stops every replica.
func (h *Host) Close() {
	for _, g := range h.Groups() {
		g.Close()
	}
}

func (h *Host) receive(ctx context.Context, from string, m *pb.RaftMessage) (*pb.RaftMessage, error) {
	g := h.Group(m.Group)
	if g == nil {
		return nil, errNotHere
	}
	return g.receive(ctx, from, m)
}
