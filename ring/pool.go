package ring

import (
	"cmp"
	"slices"

	"github.com/buraksezer/consistent"
	"github.com/cespare/xxhash/v2"

	"hopring/internal/pb"
)

// pool spreads some copies of every shard over the nodes of one or two zones.
//
// The hash ring alone would move replicas between nodes that neither joined
// nor left, and can leave a node empty. So replicas stay where they are, and
// the ring chooses among the moves that evenness calls for.
type pool struct {
	zones  []*zone
	nodes  []*pb.Member
	copies int

	// shards holds each shard's nodes so far, and load counts them by node.
	shards [][]*pb.Member
	load   map[*pb.Member]int
	held   [][]string
	// owners is the ring's choice for each shard in each zone.
	owners map[string]*consistent.Consistent
}

func newPool(zones []*zone, copies int) *pool {
	p := &pool{zones: zones, load: map[*pb.Member]int{}, owners: map[string]*consistent.Consistent{}}
	for _, z := range zones {
		p.nodes = append(p.nodes, z.nodes...)
	}
	p.copies = min(copies, len(p.nodes))
	return p
}

// assign returns the IDs of each shard's nodes, given those that hold it now.
func (p *pool) assign(held [][]string) [][]string {
	p.shards, p.held = make([][]*pb.Member, len(held)), held
	p.buildRings()
	// Nothing is copied for a zone that is dead as a whole.
	lost := func(m *pb.Member) bool {
		return m.Dead && !slices.ContainsFunc(p.zones, func(z *zone) bool { return z.name == m.Zone && z.dead() })
	}
	for shard, ids := range held {
		for _, m := range p.nodes {
			if slices.Contains(ids, m.Id) && !lost(m) && p.fits(p.shards[shard], m) {
				p.add(shard, m)
			}
		}
	}
	for shard := range held {
		for len(p.shards[shard]) < p.copies {
			p.add(shard, p.best(shard))
		}
	}
	// A copy that is yet to be made can go elsewhere for free.
	for p.moveOne(true) || p.moveOne(false) {
	}
	out := make([][]string, len(held))
	for shard, nodes := range p.shards {
		for _, m := range nodes {
			out[shard] = append(out[shard], m.Id)
		}
	}
	return out
}

// fits reports whether m can join a shard's nodes and still leave room for every zone.
func (p *pool) fits(nodes []*pb.Member, m *pb.Member) bool {
	if slices.Contains(nodes, m) {
		return false
	}
	missing := 0
	for _, z := range p.zones {
		if z.name != m.Zone && !slices.ContainsFunc(nodes, func(n *pb.Member) bool { return n.Zone == z.name }) {
			missing++
		}
	}
	return len(nodes)+1+missing <= p.copies
}

// best picks a shard's next node. A dead one is the last resort, and then one that has the data.
func (p *pool) best(shard int) *pb.Member {
	candidates := slices.DeleteFunc(slices.Clone(p.nodes), func(m *pb.Member) bool { return !p.fits(p.shards[shard], m) })
	return slices.MinFunc(candidates, func(a, b *pb.Member) int {
		return cmp.Or(
			trueFirst(!a.Dead, !b.Dead),
			trueFirst(p.has(a, shard), p.has(b, shard)),
			p.load[a]-p.load[b],
			trueFirst(p.owns(a, shard), p.owns(b, shard)))
	})
}

// moveOne moves a replica from a fuller to an emptier node, and reports whether there was one to move.
func (p *pool) moveOne(onlyFree bool) bool {
	live := slices.DeleteFunc(slices.Clone(p.nodes), func(m *pb.Member) bool { return m.Dead })
	slices.SortStableFunc(live, func(a, b *pb.Member) int { return p.load[a] - p.load[b] })
	for _, to := range live {
		for _, from := range slices.Backward(live) {
			if p.load[from]-p.load[to] < 2 {
				break
			}
			// Evenness between zones is worth a newcomer's share, but no other copying.
			newcomer := !slices.ContainsFunc(p.held, func(ids []string) bool { return slices.Contains(ids, to.Id) })
			if shard := p.movable(from, to, onlyFree || from.Zone != to.Zone && !newcomer); shard >= 0 {
				p.shards[shard] = without(p.shards[shard], from)
				p.load[from]--
				p.add(shard, to)
				return true
			}
		}
	}
	return false
}

// movable returns a shard that can go from one node to the other, the ring's choice if it has one, or -1.
func (p *pool) movable(from, to *pb.Member, onlyFree bool) int {
	found := -1
	for shard, nodes := range p.shards {
		if slices.Contains(nodes, from) && (!onlyFree || !p.has(from, shard)) && p.fits(without(nodes, from), to) {
			if p.owns(to, shard) {
				return shard
			}
			found = shard
		}
	}
	return found
}

// has reports whether a node held a shard before this placement.
func (p *pool) has(m *pb.Member, shard int) bool { return slices.Contains(p.held[shard], m.Id) }

func (p *pool) add(shard int, m *pb.Member) {
	p.shards[shard] = append(p.shards[shard], m)
	p.load[m]++
}

func without(nodes []*pb.Member, gone *pb.Member) []*pb.Member {
	return slices.DeleteFunc(slices.Clone(nodes), func(m *pb.Member) bool { return m == gone })
}

func (p *pool) buildRings() {
	for _, z := range p.zones {
		var members []consistent.Member
		for _, m := range z.nodes {
			members = append(members, ringMember(m.Name))
		}
		// Below a Load of 1 the library panics; above it, nodes go empty.
		p.owners[z.name] = consistent.New(members, consistent.Config{Hasher: hasher{}, PartitionCount: len(p.shards), Load: 1})
	}
}

func (p *pool) owns(m *pb.Member, shard int) bool {
	return p.owners[m.Zone].GetPartitionOwner(shard).String() == m.Name
}

type ringMember string

func (m ringMember) String() string { return string(m) }

type hasher struct{}

func (hasher) Sum64(b []byte) uint64 { return xxhash.Sum64(b) }
