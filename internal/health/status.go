package health

import (
	"cmp"
	"slices"

	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/ring"
)

// Status describes the cluster.
func (f *Facts) Status() *wire.Status {
	c, groups := f.Cluster, f.Groups()
	s := &wire.Status{Placement: c.Placement.Version, Writable: true, Settled: c.Placement.Roster == c.Roster}
	worst := f.tolerance(groups[0])
	for _, g := range groups {
		shown := wire.Group{Voters: f.names(g.Members.GetVoters()), Readers: f.names(g.Members.GetReaders())}
		if g.Leader != "" {
			shown.Leader = f.member(g.Leader).Name
		}
		if g.ID == ring.Control {
			s.Control = shown
		} else {
			s.Shards = append(s.Shards, f.shard(g, shown))
			s.Links += g.Applied.Links
		}
		t := f.tolerance(g)
		worst = ring.Tolerance{Nodes: min(worst.Nodes, t.Nodes), Zones: min(worst.Zones, t.Zones)}
		s.Settled = s.Settled && f.arrived(g)
	}
	s.Writable = worst.Nodes >= 0
	s.Tolerates = wire.Tolerates{Nodes: max(worst.Nodes, 0), Zones: max(worst.Zones, 0)}
	for _, m := range c.Members {
		s.Nodes = append(s.Nodes, f.node(m, groups[:c.Shards]))
		s.Settled = s.Settled && !m.Leaving
	}
	slices.SortFunc(s.Nodes, func(a, b wire.Node) int { return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name)) })
	s.Summary = f.summary(s, groups)
	return s
}

func (f *Facts) shard(g Group, shown wire.Group) wire.Shard {
	want := ring.Of(f.Cluster.Placement, g.ID)
	incoming := slices.DeleteFunc(ring.Holders(want), func(id string) bool { return f.holds(g, id) })
	outgoing := slices.DeleteFunc(ring.Holders(g.Members), func(id string) bool { return ring.Holds(want, id) })
	return wire.Shard{ID: int(g.ID), Group: shown, Links: g.Applied.Links, Incoming: f.names(incoming), Outgoing: f.names(outgoing)}
}

// holds reports whether a node has its copy of a group, as far as can be told.
func (f *Facts) holds(g Group, node string) bool {
	return ring.Holds(g.Members, node) && (f.replica(node, g.ID) != nil || f.Reports[node] == nil)
}

func (f *Facts) node(m *pb.Member, shards []Group) wire.Node {
	n := wire.Node{Name: m.Name, Zone: m.Zone, State: wire.Alive, Address: m.Address, ReadOnly: m.ReadOnly, DiskFree: f.Reports[m.Id].GetDiskFree()}
	if !f.Alive(m.Id) {
		n.State, n.DownSeconds = wire.Dead, int64(f.Down[m.Id].Seconds())
	}
	if m.Leaving {
		n.State = wire.Leaving
	}
	answered := f.Reports[m.Id] != nil
	if answered {
		n.Lag = new(uint64)
	}
	for _, g := range shards {
		replica := f.replica(m.Id, g.ID)
		switch {
		case f.holds(g, m.Id):
			n.Shards++
			if answered {
				*n.Lag = max(*n.Lag, g.Applied.Changed-min(g.Applied.Changed, replica.Applied.Index))
			}
		case ring.Holds(ring.Of(f.Cluster.Placement, g.ID), m.Id):
			n.Incoming++
		}
		if g.Leader == m.Id {
			n.Leaders++
		}
	}
	return n
}
