package resolve

import (
	"context"
	"errors"
	"hash/maphash"
	"time"

	"github.com/maypok86/otter/v2"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/route"
	"hopring/ring"
)

// Cluster is what a resolver needs from its node.
type Cluster interface {
	Self() string
	// Locate returns a key's shard, or why links cannot be read now.
	Locate(key []byte) (ring.Group, error)
	// Nearest lists the other nodes that may hold a shard, best first.
	Nearest(shard ring.Group) []string
	// Lookup asks one node's replica, and gives up by itself on one that is slow.
	Lookup(ctx context.Context, node string, request *pb.LookupRequest) (*pb.LookupReply, error)
	Barrier(ctx context.Context, shard ring.Group) (route.Barrier, error)
}

// absent says that a replica that had applied this much had no live link under the key. Being an error, it is not cached.
type absent struct {
	key     string
	applied uint64
}

func (absent) Error() string { return "no link on this replica" }

var errNoReplica = errors.New("no replica answered")

func (r *Resolver) miss(key string, code []byte, cached *Target, arrived time.Time) (*Target, error) {
	request := &pb.LookupRequest{Key: []byte(key)}
	var err error
	if request.Shard, err = r.cluster.Locate(request.Key); err != nil {
		return nil, err
	}
	var first *Target
	switch hash := maphash.String(r.seed, key); {
	case cached != nil:
		first, err = r.refresh(key, request, cached)
	case !r.admits(hash):
		first, err = r.load(key, request)
	default:
		first, err = r.cache.Get(context.Background(), hash, otter.LoaderFunc[uint64, *Target](
			func(context.Context, uint64) (*Target, error) { return r.load(key, request) }))
	}
	if t := first.find(code, arrived); t != nil && t.Clicks.Key == key {
		return t, nil
	}

	ctx, cancel := context.WithDeadline(context.Background(), arrived.Add(route.Patience))
	defer cancel()
	var seen absent
	if errors.As(err, &seen); seen.key != key {
		seen.applied = 0
	}
	reply, err := r.confirm(ctx, request, seen.applied)
	if err != nil {
		return nil, err
	}
	if t := newTargets(key, request.Shard, reply.GetBucket()).find(code, time.Now()); t != nil {
		return t, nil
	}
	return nil, link.ErrNotFound
}

// refresh replaces an entry that has lapsed, but goes on with it while no replica answers.
func (r *Resolver) refresh(key string, request *pb.LookupRequest, old *Target) (*Target, error) {
	loaded, err, _ := r.refreshes.Do(key, func() (any, error) {
		t, err := r.load(key, request)
		switch {
		case errors.Is(err, errNoReplica):
			return old, nil
		case err == nil && t.until != 0:
			r.cache.Set(maphash.String(r.seed, key), t)
		default:
			// An entry that lasts may enter only through the cache's loader, which sees a change that races with it.
			r.LinksChanged(request.Key)
		}
		return t, err
	})
	t, _ := loaded.(*Target)
	return t, err
}

// load reads a key from the nearest replica that is up to date, or failing that from any.
func (r *Resolver) load(key string, request *pb.LookupRequest) (*Target, error) {
	epoch, until := r.epochs[request.Shard].Load(), time.Duration(0)
	reply, err := r.cluster.Lookup(context.Background(), r.cluster.Self(), request)
	if err != nil || reply.Behind {
		until = time.Since(r.began) + borrowFor
		if reply = r.borrow(request, reply); reply != nil && !reply.Behind {
			r.loans[request.Shard].Store(&loan{reply.Edited, until})
		}
	}
	if reply == nil {
		return nil, errNoReplica
	}
	t := newTargets(key, request.Shard, reply.Bucket)
	if t == nil {
		return nil, absent{key, reply.Applied}
	}
	t.epoch, t.until, t.applied = epoch, until, reply.Applied
	return t, nil
}

func (r *Resolver) borrow(request *pb.LookupRequest, best *pb.LookupReply) *pb.LookupReply {
	ctx, cancel := context.WithTimeout(context.Background(), route.Patience/2)
	defer cancel()
	for _, node := range r.cluster.Nearest(request.Shard) {
		reply, err := r.cluster.Lookup(ctx, node, request)
		switch {
		case err != nil:
		case !reply.Behind:
			return reply
		case reply.Applied > best.GetApplied():
			best = reply
		}
	}
	return best
}

// Read answers a request for a key's links, linearizably. It fills in the shard.
func (r *Resolver) Read(ctx context.Context, request *pb.LookupRequest) (_ *pb.LookupReply, err error) {
	if request.Shard, err = r.cluster.Locate(request.Key); err != nil {
		return nil, err
	}
	return r.confirm(ctx, request, 0)
}

// confirm reads a key behind a barrier. If a replica was seen to lack it at
// an index that the barrier does not pass, that settles it, and the reply is nil.
func (r *Resolver) confirm(ctx context.Context, request *pb.LookupRequest, absentAt uint64) (*pb.LookupReply, error) {
	for {
		barrier, err := r.cluster.Barrier(ctx, request.Shard)
		if err != nil || absentAt >= barrier.Index {
			return nil, err
		}
		if reply, err := r.cluster.Lookup(ctx, r.cluster.Self(), request); err == nil && reply.Applied >= barrier.Index {
			return reply, nil
		}
		// Asking the leader is quicker than waiting for this node's replica to hear of the commit.
		fromLeader := request.CloneVT()
		fromLeader.MinIndex = barrier.Index
		if reply, err := r.cluster.Lookup(ctx, barrier.Leader, fromLeader); err == nil {
			return reply, nil
		}
	}
}
