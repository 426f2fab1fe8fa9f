package health

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/ring"
)

// summary says what an operator would ask: what is wrong, whether to act, and what may fail next.
func (f *Facts) summary(s *wire.Status, groups []Group) []string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if f.Cluster.Restoring != "" {
		say("A restore is under way, and links are not served until it ends. If it was interrupted, run it again with the same file.")
	}
	for _, m := range f.Cluster.Members {
		held := count(groups, func(g Group) bool { return g.ID != ring.Control && ring.Holds(g.Members, m.Id) })
		switch {
		case m.Leaving:
			say("%s is being removed, with %s left to move.", m.Name, plural(held, "shard"))
		case !f.Alive(m.Id) && held == 0:
			say("%s is down and holds no shards. Start it again, or run `hopring remove %[1]s`.", m.Name)
		case !f.Alive(m.Id) && m.Dead:
			say("%s is down and still holds %s. Start it again, or add a node to zone %s to take them.", m.Name, plural(held, "shard"), m.Zone)
		case !f.Alive(m.Id) && !s.Writable:
			say("%s is down. Start it again.", m.Name)
		case !f.Alive(m.Id):
			say("%s is down. Start it again; otherwise its shards are rebuilt on other nodes, if there are any, after repair_after.", m.Name)
		case f.Reports[m.Id].GetDiskFull():
			say("%s is short of disk and takes no writes. Give it more room.", m.Name)
		}
	}
	for _, n := range s.Nodes {
		if n.Incoming > 0 && n.State == wire.Alive && s.Writable {
			say("%s is taking %s. No action needed.", n.Name, plural(n.Incoming, "shard"))
		}
	}
	for _, e := range f.Vanity.GetEnvironments() {
		if failure := e.Source.GetFailure(); failure != "" {
			say("The vanity source of %s has been failing since %s: %s. The last good version goes on.", e.Name, time.UnixMilli(e.Source.FailingSince).UTC().Format(time.RFC3339), failure)
		}
	}
	return append(lines, f.outlook(s, groups))
}

func (f *Facts) outlook(s *wire.Status, groups []Group) string {
	if !s.Writable {
		stopped := slices.DeleteFunc(slices.Clone(groups), func(g Group) bool { return f.tolerance(g).Nodes >= 0 })
		if !slices.ContainsFunc(stopped, func(g Group) bool { return !f.HasQuorum(g.Members.Voters) || g.Leader == "" }) {
			until := "have caught up"
			if slices.ContainsFunc(f.Cluster.Members, func(m *pb.Member) bool { return f.Reports[m.Id].GetDiskFull() }) {
				until = "have room on disk and " + until
			}
			return fmt.Sprintf("Writes have stopped in %s until enough voters %s. Redirects go on.", describe(stopped), until)
		}
		if !slices.ContainsFunc(stopped, func(g Group) bool { return !f.HasQuorum(g.Members.Voters) }) {
			return fmt.Sprintf("Writes are waiting for an election in %s. Redirects go on.", describe(stopped))
		}
		return fmt.Sprintf("Writes have stopped in %s: more than half of each group's voters must be running. Redirects go on. "+
			"If the nodes are gone for good, run `hopring backup --stale` and restore into a new cluster.", describe(stopped))
	}
	if s.Tolerates.Nodes > 0 && s.Tolerates.Zones > 0 {
		return fmt.Sprintf("The cluster can take any %s or any %s now.", plural(s.Tolerates.Nodes, "node failure"), plural(s.Tolerates.Zones, "zone failure"))
	}
	if s.Tolerates.Nodes > 0 {
		zones, why := map[string]bool{}, ": that needs running nodes in three zones"
		for _, n := range s.Nodes {
			if n.State == wire.Alive && !n.ReadOnly {
				zones[n.Zone] = true
			}
		}
		if len(zones) >= 3 {
			why = " until its votes have moved"
		}
		return fmt.Sprintf("The cluster can take any %s now, but not the loss of a zone%s.", plural(s.Tolerates.Nodes, "node failure"), why)
	}
	var weak []Group
	var needed []string
	for _, g := range groups {
		if f.tolerance(g).Nodes == 0 {
			weak = append(weak, g)
			needed = append(needed, slices.DeleteFunc(slices.Clone(g.Members.Voters), func(id string) bool { return !f.up(g, id) })...)
		}
	}
	return fmt.Sprintf("The cluster can take 0 node failures and 0 zone failures now: losing %s stops some or all writes. No voter is to spare in %s.",
		strings.Join(slices.Compact(f.names(needed)), " or "), describe(weak))
}

// describe names a set of groups, of which the control group is last if it is there.
func describe(groups []Group) string {
	switch n := len(groups); {
	case n == 1:
		return ring.Name(groups[0].ID)
	case groups[n-1].ID == ring.Control:
		return plural(n-1, "shard") + " and " + ring.Name(ring.Control)
	default:
		return plural(n, "shard")
	}
}

func count(groups []Group, match func(Group) bool) (n int) {
	for _, g := range groups {
		if match(g) {
			n++
		}
	}
	return n
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
