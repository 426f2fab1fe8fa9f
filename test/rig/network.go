package rig

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Network gives each node a network namespace, and routes between them in this one, which must be the test's own.
// Faults touch only what nodes send each other: the test reaches every node at once.
type Network struct {
	t             T
	hosts, faults int
	// slow is set once the line that delays packets exists.
	slow bool
}

// RoundTrip is how far apart Delay puts two nodes.
const RoundTrip = 80 * time.Millisecond

// NewNetwork returns a network with no nodes. See Isolated.
func NewNetwork(t T) *Network {
	Shell(t, `ip link set lo up; echo 1 > /proc/sys/net/ipv4/ip_forward
		for each in all default; do echo 0 > /proc/sys/net/ipv4/conf/$each/rp_filter; done
		nft add table ip faults`)
	return &Network{t: t}
}

// Shell runs a script that has to succeed.
func Shell(t T, format string, args ...any) {
	t.Helper()
	script := fmt.Sprintf(format, args...)
	if out, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// namespace returns the process that holds a new namespace, and the command that enters it.
func (w *Network) namespace() (pid int, enter string) {
	holder := Start(w.t, nil, "unshare", "--net", "sh", "-c", "echo up; exec sleep 86400")
	Eventually(w.t, "the namespace exists", func() error {
		if holder.Log() == "" {
			return os.ErrNotExist
		}
		return nil
	})
	return holder.PID(), "nsenter --net --target " + strconv.Itoa(holder.PID())
}

// Place moves a node that has not started to a host of its own.
func (w *Network) Place(n *Node) *Node {
	w.hosts++
	pid, enter := w.namespace()
	Shell(w.t, `ip link add host%[1]d type veth peer name eth0 netns %[2]d
		ip address add 10.0.%[1]d.1/24 dev host%[1]d; ip link set host%[1]d up
		%[3]s sh -ec 'ip link set lo up; ip address add 10.0.%[1]d.2/24 dev eth0; ip link set eth0 up; ip route add default via 10.0.%[1]d.1'`,
		w.hosts, pid, enter)
	n.Prefix, n.HTTP, n.Peer = strings.Fields(enter), fmt.Sprintf("10.0.%d.2:8080", w.hosts), fmt.Sprintf("10.0.%d.2:7946", w.hosts)
	return n
}

// Path is the way from one node to another, and not back.
type Path struct{ From, To *Node }

// Paths returns the ways from each of some nodes to each of some others.
func Paths(from, to []*Node) (paths []Path) {
	for _, a := range from {
		for _, b := range to {
			if a != b {
				paths = append(paths, Path{a, b})
			}
		}
	}
	return paths
}

// BothWays is Paths there and back.
func BothWays(one, other []*Node) []Path { return append(Paths(one, other), Paths(other, one)...) }

// BetweenZones returns the ways that leave a zone.
func BetweenZones(nodes []*Node) (paths []Path) {
	for _, p := range Paths(nodes, nodes) {
		if p.From.Zone != p.To.Zone {
			paths = append(paths, p)
		}
	}
	return paths
}

func (n *Node) address() string {
	host, _, _ := strings.Cut(n.Peer, ":")
	return host
}

// Drop loses a percentage of the packets on some paths, silently, until heal is called.
func (w *Network) Drop(percent int, paths []Path) (heal func()) {
	w.faults++
	chain := fmt.Sprint("drop", w.faults)
	rules := "add chain ip faults " + chain + " { type filter hook forward priority 0; }"
	for _, p := range paths {
		rules += fmt.Sprintf("; add rule ip faults %s ip saddr %s ip daddr %s numgen random mod 100 <= %d drop", chain, p.From.address(), p.To.address(), percent-1)
	}
	Shell(w.t, "nft '%s'", rules)
	return func() { Shell(w.t, "nft 'flush chain ip faults %[1]s; delete chain ip faults %[1]s'", chain) }
}

// Delay holds the packets on some paths for half of RoundTrip, until heal is called.
func (w *Network) Delay(paths []Path) (heal func()) {
	if !w.slow {
		w.laySlowLine()
	}
	w.faults++
	priority, rules := w.faults, ""
	for _, p := range paths {
		rules += fmt.Sprintf("rule VERB priority %d iif host%s to %s table 1\n", priority, strings.Split(p.From.address(), ".")[2], p.To.address())
	}
	apply := func(verb string) { Shell(w.t, "echo '%s' | ip -batch -", strings.ReplaceAll(rules, "VERB", verb)) }
	apply("add")
	return func() { apply("delete") }
}

// laySlowLine makes a detour through a host that sends every packet straight back. It uses VDE, since not every kernel has netem.
func (w *Network) laySlowLine() {
	// A socket's path must be short, which a test's own folder is not.
	dir, err := os.MkdirTemp("", "vde")
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	w.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	Shell(w.t, "for tap in near far; do ip tuntap add $tap mode tap; ip link set $tap txqueuelen 10000 up; done")
	attach := func(tap, command string) {
		// These programs end with their input, so that is a pipe which they hold open themselves.
		p := Start(w.t, nil, "sh", "-c", fmt.Sprintf("cd %s; mkfifo %s; exec %s <>%[2]s", dir, tap, command))
		Eventually(w.t, "VDE has opened its tap", func() error {
			if out, _ := exec.Command("ip", "link", "show", tap).Output(); !strings.Contains(string(out), "LOWER_UP") {
				return fmt.Errorf("%s%s", out, p.Log())
			}
			return nil
		})
	}
	attach("near", "vde_switch --hub --tap near --sock "+dir+"/hub")
	attach("far", fmt.Sprintf("wirefilter -v %s/hub:tap://far -d %d", dir, RoundTrip.Milliseconds()/4))
	pid, enter := w.namespace()
	Shell(w.t, `ip link set far address 02:00:00:00:00:02 netns %d; ip link set near address 02:00:00:00:00:01
		ip address add 10.1.0.1/24 dev near; ip neighbour add 10.1.0.2 lladdr 02:00:00:00:00:02 dev near; ip route add default via 10.1.0.2 table 1
		%s sh -ec 'echo 1 > /proc/sys/net/ipv4/ip_forward; ip address add 10.1.0.2/24 dev far; ip link set far up
			ip neighbour add 10.1.0.1 lladdr 02:00:00:00:00:01 dev far; ip route add default via 10.1.0.1'`, pid, enter)
	w.slow = true
}
