// Package health judges a cluster from its nodes' reports: its status, and
// whether a node can be removed. It does no I/O.
//
// Invariant: what the cluster can survive is counted from each group's live,
// caught-up voters, never from the number of nodes.
package health

import (
	"slices"
	"time"

	"hopring/internal/pb"
	"hopring/ring"
)

// Facts is what one node could find out.
type Facts struct {
	Cluster *pb.Cluster
	Vanity  *pb.Vanity
	// Reports has an entry for each member that answered.
	Reports map[string]*pb.Report
	// Down is how long each of the others has been out of touch.
	Down map[string]time.Duration
}

// Group is one group as its best-informed replica sees it.
type Group struct {
	ID ring.Group
	// Leader is empty if no node that answered leads.
	Leader string
	// Freshest is the node that has applied most; empty if no replica answered.
	Freshest string
	Members  *pb.Replicas
	Applied  *pb.Applied
	caughtUp []string
}

func (f *Facts) replica(node string, g ring.Group) *pb.GroupReport {
	for _, r := range f.Reports[node].GetGroups() {
		if r.Group == g && r.Applied.GetIndex() > 0 {
			return r
		}
	}
	return nil
}

// Group gathers what the replicas say of a group.
func (f *Facts) Group(id ring.Group) Group {
	g := Group{ID: id, Members: ring.Of(f.Cluster.Placement, id), Applied: &pb.Applied{}}
	var term uint64
	for _, m := range f.Cluster.Members {
		r := f.replica(m.Id, id)
		if r == nil {
			continue
		}
		if r.Leading && r.Term > term {
			g.Leader, g.caughtUp, term = m.Id, r.CaughtUp, r.Term
		}
		if r.Applied.Index > g.Applied.Index {
			g.Freshest, g.Applied, g.Members = m.Id, r.Applied, r.Applied.Members
		}
	}
	return g
}

// Groups returns every group, with the control group last.
func (f *Facts) Groups() []Group {
	var groups []Group
	for _, id := range ring.Groups(f.Cluster.Shards) {
		groups = append(groups, f.Group(id))
	}
	return groups
}

// Alive reports whether a node answered, or any that did is in touch with it.
func (f *Facts) Alive(node string) bool {
	for id, r := range f.Reports {
		if id == node || slices.Contains(r.Reachable, node) {
			return true
		}
	}
	return false
}

func (f *Facts) down(ids []string) []string { return slices.DeleteFunc(slices.Clone(ids), f.Alive) }

// HasQuorum reports whether a majority of some voters is alive.
func (f *Facts) HasQuorum(voters []string) bool {
	return len(voters)-len(f.down(voters)) >= ring.Quorum(len(voters))
}

// up reports whether a replica can be counted on.
func (f *Facts) up(g Group, node string) bool {
	full := g.ID != ring.Control && f.Reports[node].GetDiskFull()
	return slices.Contains(g.caughtUp, node) && !full
}

func (f *Facts) member(id string) *pb.Member {
	for _, m := range f.Cluster.Members {
		if m.Id == id {
			return m
		}
	}
	return &pb.Member{Id: id, Name: id}
}

func (f *Facts) names(ids []string) []string {
	names := []string{}
	for _, id := range ids {
		names = append(names, f.member(id).Name)
	}
	slices.Sort(names)
	return names
}

func (f *Facts) tolerance(g Group) ring.Tolerance {
	var voters []ring.Voter
	for _, id := range g.Members.GetVoters() {
		voters = append(voters, ring.Voter{Zone: f.member(id).Zone, Up: f.up(g, id)})
	}
	return ring.Tolerates(voters)
}

// arrived reports whether a group is as its placement says.
func (f *Facts) arrived(g Group) bool {
	want := ring.Of(f.Cluster.Placement, g.ID)
	if g.Leader == "" || g.Leader != want.Leader || !sameSet(g.Members.Voters, want.Voters) || !sameSet(g.Members.Readers, want.Readers) {
		return false
	}
	for _, id := range ring.Holders(want) {
		// Every member follows the control group, even one that has been given up on.
		if g.ID == ring.Control && f.member(id).Dead && slices.Contains(want.Readers, id) {
			continue
		}
		if !f.up(g, id) || f.replica(id, g.ID).GetBehind() {
			return false
		}
	}
	return true
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
