package node

import (
	"context"
	"time"

	"hopring/fsm"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/resolve"
	"hopring/internal/route"
	"hopring/ring"
)

// lookupLimit is how long one replica gets to answer before another is asked.
const lookupLimit = time.Second

// Resolve returns the link that a visitor who arrived at now asks for. key is link.Key of code.
func (n *Node) Resolve(key, code []byte, now time.Time) (*resolve.Target, error) {
	return n.resolver.Resolve(key, code, now)
}

// Stored is a link with what is kept beside it.
type Stored struct {
	Link   *pb.Link
	Domain string
	Clicks uint64
}

// Get reads a link, linearizably.
func (n *Node) Get(ctx context.Context, s *pb.Subject) (Stored, error) {
	reply, i, err := n.read(ctx, s, &pb.LookupRequest{WithClicks: true})
	if err != nil {
		return Stored{}, err
	}
	return Stored{reply.Bucket.Links[i], link.Domain(s.Key), reply.Clicks[i]}, nil
}

// History reads a link and its last changes, linearizably.
func (n *Node) History(ctx context.Context, s *pb.Subject) (*pb.Link, []*pb.Change, error) {
	reply, i, err := n.read(ctx, s, &pb.LookupRequest{WithHistory: true})
	if err != nil {
		return nil, nil, err
	}
	return reply.Bucket.Links[i], reply.Histories[i].Changes, nil
}

// read returns the links under a subject's key, and which of them it is.
func (n *Node) read(ctx context.Context, s *pb.Subject, request *pb.LookupRequest) (*pb.LookupReply, int, error) {
	ctx, cancel := context.WithTimeout(ctx, route.Patience)
	defer cancel()
	request.Key = s.Key
	reply, err := n.resolver.Read(ctx, request)
	if err != nil {
		return nil, 0, err
	}
	i := link.Find(reply.Bucket.GetLinks(), s.Code)
	if i < 0 {
		return nil, 0, link.ErrNotFound
	}
	if !link.Allows(reply.Bucket.Links[i], s.Caller) {
		return nil, 0, link.ErrNotOwner
	}
	return reply, i, nil
}

// behindBarrier repeats a linearizable read of a shard until it works: here if this node's replica has passed the barrier, else on the leader.
func (n *Node) behindBarrier(ctx context.Context, shard ring.Group, read func(ctx context.Context, node string, index uint64) error) error {
	ctx, cancel := context.WithTimeout(ctx, route.Patience)
	defer cancel()
	for {
		barrier, err := n.router.Barrier(ctx, shard)
		if err != nil {
			return err
		}
		node := barrier.Leader
		if r := n.replicas[shard].Load(); r != nil && r.state.Applied().Index >= barrier.Index {
			node = n.id
		}
		if read(ctx, node, barrier.Index) == nil {
			return nil
		}
	}
}

// linkView returns the control state, unless links must not be read or written now.
func (n *Node) linkView() (*fsm.View, error) {
	view, err := n.View()
	switch {
	case err != nil:
		return nil, err
	case view.Cluster.Restoring != "":
		return nil, ErrRestoring
	case n.inDoubt():
		return nil, ErrDoubted
	}
	return view, nil
}

func (n *Node) serveLookup(ctx context.Context, _ string, request *pb.LookupRequest) (*pb.LookupReply, error) {
	r, err := n.replicaAt(ctx, request.Shard, request.MinIndex)
	if err != nil {
		return nil, err
	}
	behind := n.behind(r)
	reply, err := r.state.Lookup(request)
	if err == nil {
		reply.Behind = behind
	}
	return reply, err
}

// replicaAt returns this node's replica of a shard once it has applied index.
func (n *Node) replicaAt(ctx context.Context, shard ring.Group, index uint64) (*replica, error) {
	r := n.replicas[shard%ring.Slots].Load()
	if r == nil || r.state.Applied().Index == 0 {
		return nil, fsm.ErrNoState
	}
	if r.state.Applied().Index >= index {
		return r, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	return r, r.state.Await(ctx, index)
}

func (n *Node) behind(r *replica) bool { return !r.current.Load() || n.diskFull.Load() }
