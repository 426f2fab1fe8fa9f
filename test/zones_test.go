package test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"hopring/client"
	"hopring/internal/wire"
	"hopring/test/rig"
)

func TestKillAZone(t *testing.T) {
	c := newCluster(t).Found("a", "a", "b", "b", "c", "c")
	if status := c.Settle(); status.Tolerates != (wire.Tolerates{Nodes: 1, Zones: 1}) {
		t.Errorf("%+v", status)
	}
	load, w := startLoad(t, c, rig.URLs(c.Nodes[2:])...), startWriters(t, c, c.Nodes[2:]...)
	w.await(50)
	c.Nodes[0].Kill()
	c.Nodes[1].Kill()
	w.await(300)
	if w.stop(); len(w.failures) > 0 {
		t.Errorf("%d writes failed: %v", len(w.failures), w.failures[0])
	}
	if out := c.Must("status"); !strings.Contains(out, "can take 0 node failures and 0 zone failures now: losing n3 or n4 or n5 or n6") {
		t.Errorf("status printed:\n%s", out)
	}

	// Given up on, the zone's votes pass to one that follows.
	c.Must("settings", "set", "repair_after", "1s")
	heir := c.Join("d")
	awaitCluster(t, c.Nodes[2], "the fourth zone votes", func(s *client.Status) bool {
		return s.Tolerates.Zones == 1 && !slices.ContainsFunc(s.Shards, func(shard wire.Shard) bool { return !slices.Contains(shard.Voters, heir.Name) })
	})
	c.Nodes[0].Start()
	c.Nodes[1].Start()
	c.Settle()
	load.finish()
}

func TestCutOffAZone(t *testing.T) {
	if inParallel(t); !rig.Isolated(t) {
		return
	}
	network, c := rig.NewNetwork(t), newCluster(t, "--log-level", "debug")
	for _, zone := range "aabbcc" {
		network.Place(c.Add(string(zone)))
	}
	c.Found()
	cutOff, rest := c.Nodes[:2], c.Nodes[2:]
	links := admin(t, c, rest[0]).seed(1000, 0)
	load, w := startLoad(t, c, rig.URLs(rest)...), startWriters(t, c, rest[0])
	time.Sleep(time.Second) // What is promised is what had a second to spread.

	heal := network.Drop(100, rig.BothWays(cutOff, rest))
	cutAt := time.Now()
	w.await(300)
	later := w.stop()
	if len(w.failures) > 0 {
		t.Errorf("%d writes failed: %v", len(w.failures), w.failures[0])
	}
	// None of these is cached, and each node holds only half.
	for _, n := range cutOff {
		must(t, redirects(n, links))
		must(t, n.Probe("ready"))
	}
	unseen := admin(t, c, rest[0]).create(object{"long_url": "https://example.com/unseen"})
	if a := visit(cutOff[0], unseen.ShortCode); a.Status != http.StatusServiceUnavailable {
		t.Errorf("got %v, want 503", a)
	}

	// Gossip gives up on a node within 25 s, and forgets it 30 s after that.
	for _, n := range c.Nodes {
		rig.Eventually(t, "the other side is given up on", func() error {
			if want := map[bool]int{true: 4, false: 2}[n.Zone == "a"]; strings.Count(n.Log(), "a node is down") < want {
				return fmt.Errorf("after %v:\n%s", time.Since(cutAt), n.Log())
			}
			return nil
		})
	}
	time.Sleep(31 * time.Second)
	found := func() int { return strings.Count(cutOff[0].Log(), "gossip found a node") }
	before := found()
	heal()
	rig.Eventually(t, "gossip heals", func() error {
		if found() < before+len(rest) {
			return fmt.Errorf("it has found %d", found()-before)
		}
		return nil
	})
	c.Settle()
	load.finish()
	maps.Copy(links, later)
	must(t, redirects(cutOff[0], links))
}
