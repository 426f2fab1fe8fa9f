package node

import (
	"context"

	"hopring/internal/listing"
	"hopring/internal/pb"
	"hopring/internal/peer"
)

// List returns a page of the links that pass a filter, and the next cursor.
func (n *Node) List(ctx context.Context, request *pb.ScanRequest) ([]*pb.Found, []byte, error) {
	view, err := n.linkView()
	if err != nil {
		return nil, nil, err
	}
	return listing.Page(ctx, n.scan, view.Cluster.Shards, request)
}

func (n *Node) scan(ctx context.Context, request *pb.ScanRequest) (reply *pb.ScanReply, err error) {
	err = n.behindBarrier(ctx, request.Shard, func(ctx context.Context, node string, index uint64) (err error) {
		request.MinIndex = index
		reply, err = peer.Scan.Call(ctx, n.network, node, request)
		return err
	})
	return reply, err
}

func (n *Node) serveScan(ctx context.Context, _ string, request *pb.ScanRequest) (*pb.ScanReply, error) {
	r, err := n.replicaAt(ctx, request.Shard, request.MinIndex)
	if err != nil {
		return nil, err
	}
	return r.state.Scan(request)
}
