package ring

import (
	"slices"

	"hopring/internal/pb"
)

// chooseLeaders names a leader for each group of p, spreading the shards'
// leaders as evenly as their voters allow and changing few.
func chooseLeaders(p *pb.Placement, c *pb.Cluster) {
	l := leaders{shards: p.Shards, load: map[string]int{}, dead: map[string]bool{}}
	for _, m := range c.Members {
		l.dead[m.Id] = m.Dead
	}
	for _, g := range Groups(c.Shards) {
		r, old := Of(p, g), Of(c.Placement, g).GetLeader()
		candidates := l.candidates(r)
		switch {
		case slices.Contains(candidates, old):
			r.Leader = old
		case len(candidates) > 0:
			r.Leader = slices.MinFunc(candidates, func(a, b string) int { return l.load[a] - l.load[b] })
		}
		if g != Control {
			l.load[r.Leader]++
		}
	}
	for slices.ContainsFunc(c.Members, func(m *pb.Member) bool { return l.shed(m.Id, l.load[m.Id], map[string]bool{m.Id: true}) }) {
	}
}

type leaders struct {
	shards []*pb.Replicas
	load   map[string]int
	dead   map[string]bool
}

func (l *leaders) candidates(r *pb.Replicas) []string {
	return slices.DeleteFunc(slices.Clone(r.Voters), func(id string) bool { return l.dead[id] })
}

// shed passes one of a node's shards to a node that leads at least two fewer
// than most, directly or along a chain of nodes that each pass one on.
func (l *leaders) shed(from string, most int, seen map[string]bool) bool {
	for _, direct := range []bool{true, false} {
		for _, r := range l.shards {
			if r.Leader != from {
				continue
			}
			for _, to := range l.candidates(r) {
				if seen[to] || direct && l.load[to] > most-2 {
					continue
				}
				seen[to] = true
				if direct || l.shed(to, most, seen) {
					r.Leader = to
					l.load[from]--
					l.load[to]++
					return true
				}
			}
		}
	}
	return false
}
