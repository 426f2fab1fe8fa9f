package ring

import (
	"slices"

	"hopring/internal/pb"
)

// Groups lists the groups of a cluster: its shards in order, then Control.
func Groups(shards uint32) []Group {
	groups := make([]Group, 0, shards+1)
	for g := range shards {
		groups = append(groups, g)
	}
	return append(groups, Control)
}

// Of returns a group's part of a placement, or nil if there is none.
func Of(p *pb.Placement, g Group) *pb.Replicas {
	if g == Control {
		return p.GetControl()
	}
	if int(g) < len(p.GetShards()) {
		return p.Shards[g]
	}
	return nil
}

// Holders returns the voters and then the readers.
func Holders(r *pb.Replicas) []string { return slices.Concat(r.GetVoters(), r.GetReaders()) }

// Holds reports whether a node is a voter or a reader.
func Holds(r *pb.Replicas, id string) bool {
	return slices.Contains(r.GetVoters(), id) || slices.Contains(r.GetReaders(), id)
}

// Quorum is how many of that many voters make a majority.
func Quorum(voters int) int { return voters/2 + 1 }
