package node

import (
	"context"

	"hopring/internal/listing"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/route"
)

// List returns a page of the links that pass a filter, newest first, and the next cursor.
func (n *Node) List(ctx context.Context, filter *pb.Filter, cursor []byte, limit int) ([]*pb.Found, []byte, error) {
	view, err := n.linkView()
	if err != nil {
		return nil, nil, err
	}
	return listing.Page(ctx, n.scan, view.Cluster.Shards, filter, cursor, limit)
}

// scan reads a shard behind a barrier: here if this node's replica has passed it, else on the leader.
func (n *Node) scan(ctx context.Context, request *pb.ScanRequest) (*pb.ScanReply, error) {
	ctx, cancel := context.WithTimeout(ctx, route.Patience)
	defer cancel()
	for {
		barrier, err := n.router.Barrier(ctx, request.Shard)
		if err != nil {
			return nil, err
		}
		node := barrier.Leader
		if r := n.replicas[request.Shard].Load(); r != nil && r.state.Applied().Index >= barrier.Index {
			node = n.id
		}
		request.MinIndex = barrier.Index
		if reply, err := peer.Scan.Call(ctx, n.network, node, request); err == nil {
			return reply, nil
		}
	}
}

func (n *Node) serveScan(ctx context.Context, _ string, request *pb.ScanRequest) (*pb.ScanReply, error) {
	r, err := n.replicaAt(ctx, request.Shard, request.MinIndex)
	if err != nil {
		return nil, err
	}
	return r.state.Scan(request)
}
