package ring

import (
	"cmp"
	"slices"

	"hopring/internal/pb"
)

// Copies is how many replicas of a shard vote, given enough nodes.
const Copies = 3

// Place returns where the groups of c belong, changing c's present placement no more than it must.
func Place(c *pb.Cluster) *pb.Placement {
	old := c.Placement
	p := &pb.Placement{Version: old.GetVersion() + 1, Roster: c.Roster, Control: &pb.Replicas{}}
	held := make([][]string, c.Shards)
	for i := range held {
		p.Shards = append(p.Shards, &pb.Replicas{})
		held[i] = Holders(Of(old, Group(i)))
	}

	zones := zonesOf(c.Members, func(m *pb.Member) bool { return !m.ReadOnly && !m.Leaving })
	voting := votingZones(zones, old)
	if len(zones) < Copies {
		for i, ids := range newPool(zones, Copies).assign(held) {
			p.Shards[i].Voters = ids
		}
	} else {
		for _, z := range zones {
			addCopy(p, z, held, slices.Contains(voting, z))
		}
	}
	for _, z := range zonesOf(c.Members, func(m *pb.Member) bool { return m.ReadOnly && !m.Leaving }) {
		addCopy(p, z, held, false)
	}

	p.Control.Voters = controlVoters(voting, old.GetControl().GetVoters())
	for _, m := range c.Members {
		if !slices.Contains(p.Control.Voters, m.Id) {
			p.Control.Readers = append(p.Control.Readers, m.Id)
		}
	}
	for _, g := range Groups(c.Shards) {
		slices.Sort(Of(p, g).Voters)
		slices.Sort(Of(p, g).Readers)
	}
	chooseLeaders(p, c)
	return p
}

// addCopy spreads one copy of every shard over a zone.
func addCopy(p *pb.Placement, z *zone, held [][]string, votes bool) {
	for i, ids := range newPool([]*zone{z}, 1).assign(held) {
		if shard := p.Shards[i]; votes {
			shard.Voters = append(shard.Voters, ids...)
		} else {
			shard.Readers = append(shard.Readers, ids...)
		}
	}
}

// zone is the nodes of one datacenter that can take replicas, oldest first.
type zone struct {
	name  string
	nodes []*pb.Member
}

func (z *zone) dead() bool {
	return !slices.ContainsFunc(z.nodes, func(m *pb.Member) bool { return !m.Dead })
}

// zonesOf groups the chosen members by zone, oldest zone first.
func zonesOf(members []*pb.Member, chosen func(*pb.Member) bool) []*zone {
	var zones []*zone
	for _, m := range members {
		if !chosen(m) {
			continue
		}
		i := slices.IndexFunc(zones, func(z *zone) bool { return z.name == m.Zone })
		if i < 0 {
			i, zones = len(zones), append(zones, &zone{name: m.Zone})
		}
		zones[i].nodes = append(zones[i].nodes, m)
	}
	return zones
}

// votingZones picks up to three zones: live before dead, then those that vote now, then the oldest.
func votingZones(zones []*zone, old *pb.Placement) []*zone {
	votes := func(z *zone) bool {
		return slices.ContainsFunc(z.nodes, func(m *pb.Member) bool {
			return slices.ContainsFunc(old.GetShards(), func(r *pb.Replicas) bool { return slices.Contains(r.Voters, m.Id) })
		})
	}
	zones = slices.Clone(zones)
	slices.SortStableFunc(zones, func(a, b *zone) int {
		return cmp.Or(trueFirst(!a.dead(), !b.dead()), trueFirst(votes(a), votes(b)))
	})
	return zones[:min(len(zones), Copies)]
}

// controlVoters takes nodes from the voting zones in turn: five where that
// many are alive and no zone gets half the votes, else three, else all.
func controlVoters(zones []*zone, old []string) []string {
	type seat struct {
		id   string
		turn int
		dead bool
		held bool
	}
	var seats []seat
	alive := 0
	for _, z := range zones {
		nodes := slices.Clone(z.nodes)
		slices.SortStableFunc(nodes, func(a, b *pb.Member) int {
			return cmp.Or(trueFirst(!a.Dead, !b.Dead), trueFirst(slices.Contains(old, a.Id), slices.Contains(old, b.Id)))
		})
		for turn, m := range nodes {
			if len(zones) == Copies && turn == 2 {
				break
			}
			seats = append(seats, seat{m.Id, turn, m.Dead, slices.Contains(old, m.Id)})
			if !m.Dead {
				alive++
			}
		}
	}
	slices.SortStableFunc(seats, func(a, b seat) int {
		// Every zone's first seat is kept, dead or not, or another zone would hold a majority.
		return cmp.Or(trueFirst(a.turn == 0, b.turn == 0), trueFirst(!a.dead, !b.dead), a.turn-b.turn, trueFirst(a.held, b.held))
	})
	count := min(len(seats), Copies)
	if alive >= 5 {
		count = 5
	}
	var ids []string
	for _, s := range seats[:count] {
		ids = append(ids, s.id)
	}
	return ids
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
