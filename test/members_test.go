package test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"hopring/client"
	"hopring/internal/wire"
	"hopring/test/rig"
)

// settleWith waits for a settled cluster of n nodes, in which replicas and leaders must be even.
func settleWith(t *testing.T, c *rig.Cluster, n int) *client.Status {
	t.Helper()
	status := c.Settle()
	if len(status.Nodes) != n {
		t.Fatalf("want %d nodes: %+v", n, status)
	}
	for _, a := range status.Nodes {
		for _, b := range status.Nodes {
			if a.State == wire.Alive && b.State == wire.Alive && a.Zone == b.Zone && a.ReadOnly == b.ReadOnly && (a.Shards > b.Shards+1 || a.Leaders > b.Leaders+1) {
				t.Fatalf("uneven: %+v and %+v", a, b)
			}
		}
	}
	return status
}

func nodeIn(status *client.Status, name string) wire.Node {
	return status.Nodes[slices.IndexFunc(status.Nodes, func(n wire.Node) bool { return n.Name == name })]
}

func awaitCluster(t *testing.T, through *rig.Node, what string, holds func(*client.Status) bool) {
	t.Helper()
	rig.Eventually(t, what, func() error {
		status, err := through.Status()
		if err == nil && !holds(status) {
			return fmt.Errorf("%+v", *status)
		}
		return err
	})
}

func TestGrowAndShrinkUnderLoad(t *testing.T) {
	c := newCluster(t).Found("")
	loads := []harness{startLoad(t, c, c.Nodes[0].URL())}
	c.Join("")
	c.Join("")
	if status := settleWith(t, c, 3); status.Tolerates.Nodes != 1 {
		t.Errorf("%+v", status)
	}
	for range 3 {
		c.Join("")
	}
	if status := settleWith(t, c, 6); len(status.Control.Voters) != 5 {
		t.Errorf("%+v", status)
	}
	loads = append(loads, startLoad(t, c, c.Nodes[2].URL(), c.Nodes[5].URL()))
	if out := c.Must("remove", "n2", "--dry-run"); strings.Count(out, "n2  ") != 4 || len(c.Settle().Nodes) != 6 {
		t.Errorf("a dry run printed:\n%s", out)
	}
	for _, leaver := range []*rig.Node{c.Nodes[1], c.Nodes[3]} {
		// Asked of the node itself, which is the likeliest mistake.
		c.Must("remove", leaver.Name, "--url", leaver.URL())
		exits(t, leaver, "has been removed")
		settleWith(t, c, len(c.Running()))
	}
	for _, load := range loads {
		load.finish()
	}
	exits(t, c.Nodes[1].Start(), "has been removed", "empty folder")

	// The copies that moved away are gone from their old nodes too.
	status := settleWith(t, c, 4)
	for _, n := range c.Running() {
		rig.Eventually(t, "old copies are dropped", func() error {
			if held := strings.Count(metrics(c, n).Body, "\nhopring_shard_links{"); held != nodeIn(status, n.Name).Shards {
				return fmt.Errorf("%s has %d", n.Name, held)
			}
			return nil
		})
	}
}

func TestThreeGrowToNineAndMoreZonesFollow(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	links := admin(t, c, c.Nodes[0]).seed(200, 0)
	exits(t, c.Join(""), "named zones", "--zone")
	twin := c.Add("a", "--join", c.Nodes[0].Peer)
	twin.Name = "n2"
	exits(t, twin.Start(), "another --name")

	for _, zone := range "aabbcc" {
		c.Join(string(zone))
	}
	fourth, reader := c.Join("d"), c.Join("a", "--read-only")
	status := settleWith(t, c, 11)
	for _, shard := range status.Shards {
		var zones []string
		for _, name := range shard.Voters {
			zones = append(zones, nodeIn(status, name).Zone)
		}
		if slices.Sort(zones); !slices.Equal(zones, []string{"a", "b", "c"}) || !slices.Equal(shard.Readers, []string{fourth.Name, reader.Name}) {
			t.Errorf("%+v", shard)
		}
	}
	if len(status.Control.Voters) != 5 || slices.Contains(status.Control.Voters, fourth.Name) || slices.Contains(status.Control.Voters, reader.Name) {
		t.Errorf("%+v", status.Control)
	}
	for _, n := range c.Running() {
		must(t, redirects(n, links))
	}
}

func TestRemovalRefusesWhatIsUnsafe(t *testing.T) {
	c := newCluster(t).Found("", "", "")
	links := admin(t, c, c.Nodes[0]).seed(50, 0)
	fails(t, c.Run("remove", "n9"), 1, "no node has this name")
	fails(t, c.Run("remove", "n3"), 1, "2 of 3 copies", "--force")
	dead := c.Nodes[2]
	dead.Kill()
	fails(t, c.Run("remove", "n2", "--force"), 1, "shard 0 would lose its quorum", "bring n3 back")
	c.Must("remove", dead.Name, "--force")
	settleWith(t, c, 2)
	c.Must("remove", dead.Name)
	exits(t, dead.Start(), "has been removed")

	c.Nodes[1].Kill()
	fails(t, c.Run("remove", "n2", "--force"), 1, "shard 0 has no quorum", "bring n2 back", "backup --stale")
	c.Nodes[1].Start()
	c.Settle()
	c.Must("remove", "n1", "--force")
	exits(t, c.Nodes[0], "has been removed")
	settleWith(t, c, 1)
	fails(t, c.Run("remove", "n2", "--force"), 1, "last node")
	must(t, redirects(c.Nodes[1], links))
}

func TestRepair(t *testing.T) {
	c := newCluster(t).Found("", "", "", "")
	c.Must("settings", "set", "repair_after", "1s")
	load, dead := startLoad(t, c, rig.URLs(c.Nodes[1:])...), c.Nodes[0]
	dead.Kill()
	awaitCluster(t, c.Nodes[1], "the copies are rebuilt", func(s *client.Status) bool { return s.Settled })
	status := settleWith(t, c, 4)
	if n := nodeIn(status, dead.Name); n.State != wire.Dead || n.Shards != 0 || status.Tolerates.Nodes != 1 {
		t.Errorf("%+v", status)
	}
	dead.Start()
	awaitCluster(t, dead, "it has its share again", func(s *client.Status) bool { return s.Settled && nodeIn(s, dead.Name).Shards == 6 })
	load.finish()
}

func TestNodesFindTheirPlaceAgain(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	links, wiped := admin(t, c, c.Nodes[0]).seed(100, 0), c.Nodes[0]
	check := func() {
		t.Helper()
		for _, n := range c.Nodes {
			awaitCluster(t, n.Await("ready"), "it has its place", func(s *client.Status) bool { return s.Settled && nodeIn(s, n.Name).Address == n.Peer })
			must(t, redirects(n, links))
		}
		settleWith(t, c, 3)
	}

	// An empty disk, and no --join: it must not say that the links do not exist.
	flags := wiped.Flags
	wiped.Kill()
	wiped.Data, wiped.Flags = t.TempDir(), nil
	wiped.Start().AwaitLog("lost its disk")
	for code := range links {
		if a := visit(wiped, code); a.Status != http.StatusServiceUnavailable {
			t.Fatalf("got %v, want 503", a)
		}
	}
	// An empty disk, and the flags that it always had.
	wiped.Kill()
	wiped.Data, wiped.Flags = t.TempDir(), flags
	wiped.Start()
	check()

	c.Nodes[1].Kill()
	c.Nodes[1].Peer = rig.Loopback(rig.FreePort())
	c.Nodes[1].Start()
	check()

	for _, n := range c.Nodes {
		n.Kill()
		n.Peer = rig.Loopback(rig.FreePort())
	}
	c.Expect()
	for _, n := range c.Nodes {
		n.Start()
	}
	check()
}

func TestAMoveOutlivesAnyKill(t *testing.T) {
	for _, role := range []string{"sender", "receiver", "control leader"} {
		t.Run(role, func(t *testing.T) {
			c := newCluster(t, "--log-level", "debug").Found("", "", "")
			status := c.Settle()
			// The newcomer takes six of the eight shards, so a leader of three sends at least one.
			victim := c.Named(slices.MaxFunc(status.Nodes, func(a, b wire.Node) int { return a.Leaders - b.Leaders }).Name)
			if role == "control leader" {
				victim = c.Named(status.Control.Leader)
			}
			shards := []string{}
			for _, shard := range status.Shards {
				if shard.Leader == victim.Name || role != "sender" {
					shards = append(shards, fmt.Sprint(shard.ID))
				}
			}
			others := slices.DeleteFunc(slices.Clone(c.Nodes), func(n *rig.Node) bool { return n == victim })
			links, load := admin(t, c, others[0]).seed(1500, 20_000), startLoad(t, c, rig.URLs(others)...)

			receiver := c.Join("")
			copying := regexp.MustCompile(`receiving a copy.*shard (` + strings.Join(shards, "|") + `)"`)
			// It is frozen for each look, so that what the log says is still so at the kill.
			for end := time.Now().Add(rig.Patience); ; time.Sleep(2 * time.Millisecond) {
				receiver.Signal(syscall.SIGSTOP)
				if copying.MatchString(receiver.Log()) {
					break
				}
				if receiver.Signal(syscall.SIGCONT); time.Now().After(end) {
					t.Fatal("no copy began")
				}
			}
			if role == "receiver" {
				victim = receiver
			}
			victim.Kill()
			receiver.Signal(syscall.SIGCONT)
			if role != "receiver" {
				awaitCluster(t, others[0], "the copies are made without it", func(s *client.Status) bool { return nodeIn(s, receiver.Name).Shards == 6 })
			}
			victim.Start()
			settleWith(t, c, 4)
			load.finish()
			must(t, redirects(receiver, links))
		})
	}
}

func TestShortOfDisk(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	links := admin(t, c, c.Nodes[0]).seed(20, 0)
	starve := func(n *rig.Node) {
		n.Stop(t)
		n.Flags = append(n.Flags, "--min-free-mb", "4000000000")
		n.Start().Await("ready")
	}
	short := c.Nodes[0]
	starve(short)
	a := admin(t, c, short).expect(http.StatusServiceUnavailable, "POST /urls", object{"long_url": "https://example.com/"})
	if !strings.Contains(a.Body, "short of disk") || short.Probe("writable") == nil || !strings.Contains(c.Must("status"), "n1 is short of disk") {
		t.Errorf("%v\n%s", a, c.Must("status"))
	}
	// The others go on, and it serves what they write without storing it.
	must(t, errors.Join(redirects(short, links), redirects(short, admin(t, c, c.Nodes[1]).seed(100, 0))))
	stored := 0
	for _, match := range regexp.MustCompile(`hopring_shard_links\S+ (\d+)`).FindAllStringSubmatch(metrics(c, short).Body, -1) {
		stored += decode[int](t, match[1])
	}
	if stored > len(links) {
		t.Errorf("it has stored %d links", stored)
	}
	starve(short)
	starve(c.Nodes[1])
	starve(c.Nodes[2])
	awaitCluster(t, short, "status blames the disks", func(s *client.Status) bool { return strings.Contains(s.Summary[len(s.Summary)-1], "room on disk") })
	must(t, redirects(c.Nodes[2], links))
}
