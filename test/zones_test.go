package test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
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

const insideVariable = "HOPRING_TEST_INSIDE"

// isolated runs the test again in a network namespace with no way out, and reports whether this is that run.
func isolated(t *testing.T) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	inParallel(t)
	needs(t, "unshare", "nsenter", "ip", "nft")
	if exec.Command("unshare", "--net", "true").Run() != nil {
		t.Skip("making a network namespace needs root")
	}
	again := exec.Command("unshare", "--net", os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	again.Env = append(os.Environ(), insideVariable+"=1", programVariable+"="+program)
	if out, err := again.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func needs(t *testing.T, programs ...string) {
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("this test needs %s", name)
		}
	}
}

func shell(t *testing.T, format string, args ...any) {
	t.Helper()
	script := fmt.Sprintf(format, args...)
	if out, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// addZone adds two nodes on a network of their own, which this namespace routes to the others.
func addZone(t *testing.T, c *rig.Cluster, zone string, subnet int) {
	holder := rig.Start(t, nil, "unshare", "--net", "sh", "-c", "echo up; exec sleep 3600")
	rig.Eventually(t, "the namespace exists", func() error {
		if holder.Log() == "" {
			return os.ErrNotExist
		}
		return nil
	})
	enter := []string{"nsenter", "--net", "--target", strconv.Itoa(holder.PID())}
	shell(t, `echo 1 > /proc/sys/net/ipv4/ip_forward
		ip link add zone%[1]s type veth peer name eth0 netns %[2]d
		ip address add 10.0.%[3]d.1/24 dev zone%[1]s; ip link set zone%[1]s up
		%[4]s sh -ec 'ip link set lo up; ip address add 10.0.%[3]d.2/24 dev eth0; ip link set eth0 up; ip route add default via 10.0.%[3]d.1'`,
		zone, holder.PID(), subnet, strings.Join(enter, " "))
	for i := range 2 {
		n := c.Add(zone)
		n.Prefix, n.HTTP, n.Peer = enter, fmt.Sprintf("10.0.%d.2:%d", subnet, 8080+i), fmt.Sprintf("10.0.%d.2:%d", subnet, 7946+i)
	}
}

func TestCutOffAZone(t *testing.T) {
	if !isolated(t) {
		return
	}
	shell(t, "ip link set lo up")
	c := newCluster(t, "--log-level", "debug")
	for i, zone := range []string{"a", "b", "c"} {
		addZone(t, c, zone, i+1)
	}
	c.Found()
	cutOff, rest := c.Nodes[:2], c.Nodes[2:]
	links := admin(t, c, rest[0]).seed(1000, 0)
	load, w := startLoad(t, c, rig.URLs(rest)...), startWriters(t, c, rest[0])
	time.Sleep(time.Second) // What is promised is what had a second to spread.

	shell(t, `nft 'add table inet cut; add chain inet cut forward { type filter hook forward priority 0; }'
		nft add rule inet cut forward iifname zonea drop; nft add rule inet cut forward oifname zonea drop`)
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
	shell(t, "nft delete table inet cut")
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
