// Package route carries writes and read barriers from any node to the leader of their group.
//
// Invariants: a batch never changes once sent, and is repeated under one ID,
// so it takes effect once; a barrier's round begins after its caller arrived.
package route

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"hopring/internal/clock"
	"hopring/internal/group"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/ring"
)

// Patience is how long a request waits for a leader: longer than an election, shorter than a client.
const Patience = 4 * time.Second

// ErrUnavailable means that no leader answered in time. A write may still take effect.
var ErrUnavailable = errors.New("no leader is in reach")

// Config is what a router needs.
type Config struct {
	Network *peer.Network
	Host    *group.Host
	Boot    uint64
	// Candidates lists the nodes that may know who leads a group, likeliest first.
	Candidates func(ring.Group) []string
}

// Router finds leaders, and answers for the groups that this node leads.
type Router struct {
	cfg    Config
	groups [ring.Control + 1]destination
	writes writes

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	// closing keeps workers from being added while Close waits for them.
	closing sync.RWMutex
}

// destination is the router's state for one group.
type destination struct {
	mu sync.Mutex
	// leader is the last node that answered as leader.
	leader string
	rounds rounds
}

// New starts answering other nodes' routers.
func New(cfg Config) *Router {
	r := &Router{cfg: cfg}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	peer.Leader.Serve(cfg.Network, r.serve)
	return r
}

// Close fails whatever is still waiting.
func (r *Router) Close() {
	r.closing.Lock()
	r.cancel()
	r.closing.Unlock()
	r.workers.Wait()
}

// spawn runs f, which fails quickly once the router is closed.
func (r *Router) spawn(f func()) {
	r.closing.RLock()
	defer r.closing.RUnlock()
	if r.ctx.Err() == nil {
		r.workers.Go(f)
	} else {
		go f()
	}
}

func (r *Router) serve(ctx context.Context, from string, req *pb.LeaderRequest) (*pb.LeaderReply, error) {
	g := r.cfg.Host.Group(req.Group)
	if g == nil {
		return &pb.LeaderReply{NotLeader: true}, nil
	}
	reply := &pb.LeaderReply{}
	var err error
	if len(req.Batch) > 0 {
		reply.Answer, err = g.Propose(ctx, req.Batch, req.Urgent)
	} else {
		reply.ReadIndex, err = g.ReadIndex(ctx, group.Witness{Node: from, Term: req.Term})
	}
	if errors.Is(err, group.ErrNotLeader) {
		return &pb.LeaderReply{NotLeader: true, Leader: g.Leader()}, nil
	}
	if errors.Is(err, group.ErrDiskFull) {
		return &pb.LeaderReply{DiskFull: true}, nil
	}
	return reply, err
}

// ask repeats a request until the group's leader answers it, and returns the answer and that node.
func (r *Router) ask(ctx context.Context, req *pb.LeaderRequest) (*pb.LeaderReply, string, error) {
	d := &r.groups[req.Group]
	d.mu.Lock()
	next := d.leader
	d.mu.Unlock()
	var failure error
	for attempt := 0; ctx.Err() == nil; attempt++ {
		node := r.choose(req.Group, next, attempt)
		reply, err := peer.Leader.Call(ctx, r.cfg.Network, node, req)
		if reply.GetDiskFull() {
			// Worth waiting on: it hands over to a node that has room, if there is one.
			failure = group.ErrDiskFull
		} else if err == nil && !reply.NotLeader {
			d.mu.Lock()
			d.leader = node
			d.mu.Unlock()
			return reply, node, nil
		}
		if next = reply.GetLeader(); next == node {
			next = ""
		}
		// The first tries only follow directions. After them an election is under way.
		clock.Sleep(ctx, min(time.Duration(attempt)*time.Millisecond, 25*time.Millisecond))
	}
	if failure == nil {
		failure = unavailable(req.Group)
	}
	return nil, "", failure
}

// choose picks the node to ask: the one that was named, else the one that the local replica follows, else each in turn.
func (r *Router) choose(g ring.Group, named string, attempt int) string {
	network := r.cfg.Network
	if named != "" && network.Reachable(named) {
		return named
	}
	// Not every time, because a replica that was removed or cut off can name an old leader for long.
	if local := r.cfg.Host.Group(g); local != nil && attempt%2 == 0 {
		if leader := local.Leader(); leader != "" && network.Reachable(leader) {
			return leader
		}
	}
	candidates := slices.DeleteFunc(r.cfg.Candidates(g), func(id string) bool { return !network.Reachable(id) })
	if len(candidates) == 0 {
		return network.Self()
	}
	return candidates[attempt/2%len(candidates)]
}

// Deliver repeats an encoded batch until its group answers or ctx ends.
func (r *Router) Deliver(ctx context.Context, g ring.Group, batch []byte, urgent bool) (*pb.Answer, error) {
	reply, _, err := r.ask(ctx, &pb.LeaderRequest{Group: g, Batch: batch, Urgent: urgent})
	return reply.GetAnswer(), err
}
