package node

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"hopring/fsm"
	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/tally"
)

// LinkStats returns the clicks of the link or vanity path that a request names.
func (n *Node) LinkStats(ctx context.Context, request *pb.StatsRequest) (*pb.StatsReply, error) {
	view, err := n.linkView()
	if err != nil {
		return nil, err
	}
	request.Shard = view.ShardOf(request.Key)
	return n.stats(ctx, request)
}

// OwnerStats adds up an owner's days and top links over all shards.
func (n *Node) OwnerStats(ctx context.Context, request *pb.StatsRequest) (*pb.StatsReply, error) {
	view, err := n.linkView()
	if err != nil {
		return nil, err
	}
	replies := make([]*pb.StatsReply, view.Cluster.Shards)
	asking, ctx := errgroup.WithContext(ctx)
	for shard := range view.Cluster.Shards {
		asking.Go(func() (err error) {
			own := request.CloneVT()
			own.Shard = shard
			replies[shard], err = n.stats(ctx, own)
			return err
		})
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	sum, days := &pb.StatsReply{Detail: &pb.Day{}}, map[uint32]*pb.DayTotals{}
	for _, reply := range replies {
		clicks.Merge(sum.Detail, reply.Detail)
		sum.Links = append(sum.Links, reply.Links...)
		for _, d := range reply.Days {
			other := days[d.Day]
			d.Clicks, d.Bots, d.Created = d.Clicks+other.GetClicks(), d.Bots+other.GetBots(), d.Created+other.GetCreated()
			days[d.Day] = d
		}
	}
	for _, day := range slices.Sorted(maps.Keys(days)) {
		sum.Days = append(sum.Days, days[day])
	}
	sum.Links = fsm.TopLinks(sum.Links, request.Limit)
	return sum, nil
}

func (n *Node) stats(ctx context.Context, request *pb.StatsRequest) (reply *pb.StatsReply, err error) {
	err = n.behindBarrier(ctx, request.Shard, func(ctx context.Context, node string, index uint64) (err error) {
		request.MinIndex = index
		reply, err = peer.Stats.Call(ctx, n.network, node, request)
		return err
	})
	return reply, err
}

func (n *Node) serveStats(ctx context.Context, _ string, request *pb.StatsRequest) (*pb.StatsReply, error) {
	r, err := n.replicaAt(ctx, request.Shard, request.MinIndex)
	if err != nil {
		return nil, err
	}
	return r.state.Stats(request)
}

// Hot returns the links and shards that the nodes in reach have served most in the last minute. It needs no quorum.
func (n *Node) Hot(ctx context.Context, links int) *pb.Hot {
	ctx, cancel := context.WithTimeout(ctx, statusLimit)
	defer cancel()
	var mu sync.Mutex
	var parts []*pb.Hot
	n.forMembers(func(id string) {
		if part, err := peer.Hot.Call(ctx, n.network, id, &pb.Empty{}); err == nil {
			mu.Lock()
			defer mu.Unlock()
			parts = append(parts, part)
		}
	})
	return tally.SumHot(parts, links)
}
