package node

import (
	"context"
	"slices"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/route"
	"hopring/ring"
)

// candidates lists the nodes that may lead a group or know who does.
func (n *Node) candidates(g ring.Group) []string {
	view := n.control.View()
	if view == nil {
		return nil
	}
	placed := view.Placed(g)
	return rank(view, func(m *pb.Member) (bool, bool) { return ring.Holds(placed, m.Id), m.Id == placed.Leader })
}

// rank lists the members' IDs: first those with the major quality, and within that those with the minor one.
func rank(view *fsm.View, qualities func(*pb.Member) (major, minor bool)) []string {
	var classes [4][]string
	for _, m := range view.Cluster.Members {
		class := 0
		major, minor := qualities(m)
		if !major {
			class += 2
		}
		if !minor {
			class++
		}
		classes[class] = append(classes[class], m.Id)
	}
	return slices.Concat(classes[:]...)
}

// reader is the node as its resolver sees it.
type reader struct{ *Node }

func (r reader) Self() string { return r.id }

func (r reader) Locate(key []byte) (ring.Group, error) {
	view, err := r.linkView()
	if err != nil {
		return 0, err
	}
	return view.ShardOf(key), nil
}

// Nearest puts this zone first, and there even a node that the placement leaves
// out, because that may still have the copy that is being moved.
func (r reader) Nearest(shard ring.Group) []string {
	view := r.control.View()
	zone, placed := view.Member(r.id).GetZone(), view.Placed(shard)
	nodes := rank(view, func(m *pb.Member) (bool, bool) { return m.Zone == zone, ring.Holds(placed, m.Id) })
	return slices.DeleteFunc(nodes, func(id string) bool { return id == r.id })
}

func (r reader) Lookup(ctx context.Context, node string, request *pb.LookupRequest) (*pb.LookupReply, error) {
	if node == r.id {
		return r.serveLookup(ctx, node, request)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	return peer.Lookup.Call(ctx, r.network, node, request)
}

func (r reader) Barrier(ctx context.Context, shard ring.Group) (route.Barrier, error) {
	return r.router.Barrier(ctx, shard)
}
