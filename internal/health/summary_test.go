package health

import (
	"strings"
	"testing"

	"hopring/internal/pb"
	"hopring/ring"
)

// running returns one shard and the control group, in which every node votes. A node is its zone's letter and a number, and the first leads.
func running(nodes ...string) *Facts {
	members := &pb.Replicas{Voters: nodes}
	f := &Facts{Cluster: &pb.Cluster{Shards: 1, Placement: &pb.Placement{Control: members, Shards: []*pb.Replicas{members}}}, Reports: map[string]*pb.Report{}}
	for i, id := range nodes {
		f.Cluster.Members, f.Reports[id] = append(f.Cluster.Members, &pb.Member{Id: id, Name: id, Zone: id[:1]}), &pb.Report{}
		for _, g := range ring.Groups(1) {
			f.Reports[id].Groups = append(f.Reports[id].Groups, &pb.GroupReport{Group: g, Term: 1, Leading: i == 0, CaughtUp: nodes, Applied: &pb.Applied{Index: 2, Members: members}})
		}
	}
	return f
}

func TestTheOutlookNamesTheTrueCause(t *testing.T) {
	behind, full := running("a1", "b1", "c1"), running("a1", "b1", "c1")
	behind.Reports["a1"].Groups[0].CaughtUp = []string{"a1"}
	full.Reports["b1"].DiskFull, full.Reports["c1"].DiskFull = true, true
	for want, f := range map[string]*Facts{
		"any 1 node failure or any 1 zone failure":            running("a1", "b1", "c1"),
		"a zone: that needs running nodes in three zones":     running("a1", "a2", "b1"),
		"a zone until its votes have moved":                   running("a1", "a2", "b1", "c1"),
		"in shard 0 until enough voters have caught up":       behind,
		"in shard 0 until enough voters have room on disk":    full,
		"losing a1 or b1 stops some or all writes. No voter ": running("a1", "b1"),
	} {
		if summary := f.Status().Summary; !strings.Contains(summary[len(summary)-1], want) {
			t.Errorf("%q does not say %q", summary, want)
		}
	}
}
