package ring

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hopring/internal/pb"
)

// cluster places nodes written as a zone's letter, with r after it for read-only.
func cluster(shards uint32, nodes string) *pb.Cluster {
	c := &pb.Cluster{Shards: shards}
	for _, n := range strings.Fields(nodes) {
		join(c, n[:1]).ReadOnly = strings.HasSuffix(n, "r")
	}
	c.Placement = Place(c)
	return c
}

func join(c *pb.Cluster, zone string) *pb.Member {
	c.Roster++
	id := fmt.Sprint(zone, c.Roster)
	c.Members = append(c.Members, &pb.Member{Id: id, Name: id, Zone: zone})
	return c.Members[len(c.Members)-1]
}

// zonesIn spells the zones of some nodes.
func zonesIn(ids []string) (zones string) {
	for _, id := range ids {
		zones += id[:1]
	}
	return zones
}

// replan places again, and returns how many copies that makes.
func replan(c *pb.Cluster) (copies int) {
	old := c.Placement
	c.Placement = Place(c)
	for i, r := range c.Placement.Shards {
		for _, id := range Holders(r) {
			if !Holds(old.Shards[i], id) {
				copies++
			}
		}
	}
	return copies
}

func load(c *pb.Cluster, id string) (held, led int) {
	for _, r := range c.Placement.Shards {
		if Holds(r, id) {
			held++
		}
		if r.Leader == id {
			led++
		}
	}
	return held, led
}

func TestShapes(t *testing.T) {
	for _, tc := range []struct{ nodes, voters, readers, control string }{
		{"a", "a", "", "a"},
		{"a a", "aa", "", "aa"},
		{"a a a a", "aaa", "", "aaa"},
		{"a a a a a a", "aaa", "", "aaaaa"},
		{"a a a b", "aab", "", "aab"},
		{"a b c", "abc", "", "abc"},
		{"a a a b c", "abc", "", "abc"},
		{"a a a b b b c c c", "abc", "", "aabbc"},
		{"a b c d d", "abc", "d", "abc"},
		{"a b c ar ar er", "abc", "ae", "abc"},
		{"a br", "a", "b", "a"},
	} {
		p := cluster(8, tc.nodes).Placement
		for _, r := range p.Shards {
			if zonesIn(r.Voters) != tc.voters || zonesIn(r.Readers) != tc.readers || zonesIn(p.Control.Voters) != tc.control || !slices.Contains(r.Voters, r.Leader) {
				t.Errorf("%s: a shard has %v and control %v", tc.nodes, r, p.Control)
			}
		}
	}
}

func TestDeadNodes(t *testing.T) {
	for _, tc := range []struct {
		nodes, dead     string
		copies          int
		voters, readers string
	}{
		{"a a a", "a1", 0, "aaa", ""},
		{"a a a a", "a1", 6, "aaa", ""},
		{"a a b c", "a1", 4, "abc", ""},
		{"a a b b c c", "a1 a2", 0, "abc", ""},
		{"a a b c d", "a1 a2", 0, "bcd", "a"},
		{"a a a b", "b4", 0, "aab", ""},
	} {
		c := cluster(8, tc.nodes)
		for _, m := range c.Members {
			m.Dead = strings.Contains(tc.dead, m.Id)
		}
		if copies := replan(c); copies != tc.copies {
			t.Errorf("%+v: %d copies", tc, copies)
		}
		for _, r := range c.Placement.Shards {
			if zonesIn(r.Voters) != tc.voters || zonesIn(r.Readers) != tc.readers || strings.Contains(tc.dead, r.Leader) {
				t.Errorf("%+v: a shard has %v", tc, r)
			}
		}
	}
}

// A join or removal within the same zones copies the node's own share, and little more.
func TestJoinsAndRemovalsAreEvenAndStable(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		zones := strings.Fields([]string{"a a a", "a a b", "a b c", "a b c d"}[random.IntN(4)])
		c := cluster(1<<random.IntN(7), strings.Join(zones, " "))
		for step := range 12 {
			var changed *pb.Member
			share := 0
			if extra := len(c.Members) - len(zones); extra > 0 && random.IntN(3) == 0 {
				i := len(zones) + random.IntN(extra)
				share, _ = load(c, c.Members[i].Id)
				c.Members = slices.Delete(c.Members, i, i+1)
			} else {
				changed = join(c, zones[random.IntN(len(zones))])
			}
			copies := replan(c)
			if changed != nil {
				share, _ = load(c, changed.Id)
			}
			if copies > share+share/4+1 {
				t.Errorf("seed %d, step %d: %d copies for a share of %d", seed, step, copies, share)
			}
			checkEven(t, fmt.Sprintf("seed %d, step %d", seed, step), c)
			if again := Place(c); !slices.EqualFunc(again.Shards, c.Placement.Shards, (*pb.Replicas).EqualVT) || !again.Control.EqualVT(c.Placement.Control) {
				t.Fatalf("seed %d, step %d: placing again changed the placement", seed, step)
			}
		}
	}
}

func checkEven(t *testing.T, where string, c *pb.Cluster) {
	t.Helper()
	for _, a := range c.Members {
		heldA, ledA := load(c, a.Id)
		for _, b := range c.Members {
			heldB, ledB := load(c, b.Id)
			if a.Zone == b.Zone && heldA > heldB+1 {
				t.Fatalf("%s: %s holds %d and %s %d", where, a.Id, heldA, b.Id, heldB)
			}
			if ledA > ledB+1 && slices.ContainsFunc(c.Placement.Shards, func(r *pb.Replicas) bool { return r.Leader == a.Id && slices.Contains(r.Voters, b.Id) }) {
				t.Fatalf("%s: %s leads %d and %s %d", where, a.Id, ledA, b.Id, ledB)
			}
		}
	}
}

func TestTolerates(t *testing.T) {
	// A capital is a voter that is down.
	for voters, want := range map[string]Tolerance{
		"a": {0, 0}, "aaa": {1, 0}, "aab": {1, 0}, "abc": {1, 1}, "abC": {0, 0}, "aBC": {-1, -1}, "aabbc": {2, 1}, "aabbC": {1, 0},
	} {
		var in []Voter
		for _, v := range voters {
			in = append(in, Voter{Zone: strings.ToLower(string(v)), Up: v >= 'a'})
		}
		if got := Tolerates(in); got != want {
			t.Errorf("%s: got %+v, want %+v", voters, got, want)
		}
	}
}
