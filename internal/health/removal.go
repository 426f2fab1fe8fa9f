package health

import (
	"fmt"
	"slices"
	"strings"

	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/ring"
)

// Removal returns what removing a member would move, or why it must not be done now.
func (f *Facts) Removal(leaver *pb.Member, force bool) (*wire.Removal, error) {
	after := f.Cluster.CloneVT()
	for _, m := range after.Members {
		m.Leaving = m.Leaving || m.Id == leaver.Id
	}
	if !slices.ContainsFunc(after.Members, func(m *pb.Member) bool { return !m.Leaving && !m.ReadOnly }) {
		return nil, fmt.Errorf("%s is the last node that can vote; add another first", leaver.Name)
	}
	placement := ring.Place(after)
	removal := &wire.Removal{Node: leaver.Name, Moves: []wire.Move{}, Copies: len(placement.Shards[0].Voters)}
	for _, g := range f.Groups() {
		want := ring.Of(placement, g.ID)
		if err := f.canReach(g, want); err != nil {
			return nil, fmt.Errorf("cannot remove %s: %w", leaver.Name, err)
		}
		if g.ID != ring.Control {
			removal.Moves = append(removal.Moves, f.moves(g, want)...)
		}
	}
	if now := len(f.Cluster.Placement.Shards[0].Voters); removal.Copies < now && !force {
		return nil, fmt.Errorf("removing %s would leave every shard with %d of %d copies; add a node first, or use --force", leaver.Name, removal.Copies, ring.Copies)
	}
	return removal, nil
}

// canReach says why a group could not get to a placement with its quorum intact.
func (f *Facts) canReach(g Group, want *pb.Replicas) error {
	lost := func(ids []string) string { return strings.Join(f.names(f.down(ids)), " or ") }
	name := ring.Name(g.ID)
	if !f.HasQuorum(g.Members.Voters) {
		return fmt.Errorf("%s has no quorum; bring %s back first, or if that cannot be done, run `hopring backup --stale` and restore into a new cluster", name, lost(g.Members.Voters))
	}
	if !f.HasQuorum(want.Voters) {
		return fmt.Errorf("%s would lose its quorum; bring %s back first, or add a node", name, lost(want.Voters))
	}
	for _, id := range want.Voters {
		if !slices.Contains(g.Members.Voters, id) && (!f.Alive(id) || f.Reports[id].GetDiskFull()) {
			return fmt.Errorf("%s would move to %s, which is down or short of disk; mend or remove that node first", name, f.member(id).Name)
		}
	}
	return nil
}

func (f *Facts) moves(g Group, want *pb.Replicas) []wire.Move {
	from := f.names(slices.DeleteFunc(ring.Holders(g.Members), func(id string) bool { return ring.Holds(want, id) }))
	to := f.names(slices.DeleteFunc(ring.Holders(want), func(id string) bool { return ring.Holds(g.Members, id) }))
	moves := make([]wire.Move, len(from))
	for i := range from {
		if moves[i] = (wire.Move{Shard: int(g.ID), From: from[i]}); i < len(to) {
			moves[i].To = to[i]
		}
	}
	return moves
}
