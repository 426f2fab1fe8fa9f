package faults

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"hopring/client"
	"hopring/test/rig"
)

const (
	diskSize = "2g"
	// minFree is far below diskSize, so that a disk is short only when a fault makes it so.
	minFreeMB = 64
	// oldLinks are made before any fault and never changed. They are large, so that a copy of a shard takes a moment.
	oldLinks, oldPadding = 200, 2000
)

// world is a cluster with what is done to it and seen of it. Only the test's goroutine starts and stops nodes.
type world struct {
	*rig.Cluster
	t *testing.T
	// network is nil where the test is not root.
	network *rig.Network
	steps   []step
	members []*member
	old     []client.Link

	history history
	chores  sync.WaitGroup
	clients sync.WaitGroup
	seed    uint64
	working context.Context
	rest    context.CancelFunc
}

// member is a node with the faults that are on it.
type member struct {
	*rig.Node
	clockFile string
	// Faults overlap, so each is counted.
	down, frozen, squeezed int
	// life is the latest process, for clients to read.
	life atomic.Pointer[rig.Process]
	// killed is the last process that was running when a fault killed it.
	killed *rig.Process
	// mayLack is set once the node cannot be expected to hold every link.
	mayLack atomic.Bool
	// mayStop is set while the process has cause to end by itself.
	mayStop, leaving bool
}

func newWorld(t *testing.T, zones string, steps []step, flags ...string) *world {
	w := &world{t: t, steps: steps, Cluster: rig.NewInTest(t, append(flags, "--log-level", "debug", "--min-free-mb", fmt.Sprint(minFreeMB))...)}
	if rig.Inside() {
		w.network = rig.NewNetwork(t)
	}
	for _, zone := range zones {
		// A node that is alone in its zone holds every shard.
		w.add(string(zone)).mayLack.Store(strings.Count(zones, string(zone)) > 1)
	}
	w.Expect()
	for _, m := range w.members {
		w.start(m)
	}
	w.Settle()
	w.Must("vanity", "env", "prod", "--domain", "example.com", "--target", "https://example.com", "--no-code", "goto")

	requests := make([]client.CreateLink, oldLinks)
	for i := range requests {
		requests[i].LongURL = destination(fmt.Sprint("old", i)) + strings.Repeat("x", oldPadding)
	}
	results, err := w.Client(w.Nodes...).CreateBatch(t.Context(), requests)
	w.must(err)
	for _, item := range results {
		if item.Link == nil {
			t.Fatal(item.Error, w.metrics(w.members[0], "hopring_group_terms_total|process_cpu_seconds_total"))
		}
		w.old = append(w.old, *item.Link)
	}
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) add(zone string) *member {
	m := &member{Node: w.Add(zone), clockFile: filepath.Join(w.t.TempDir(), "offset")}
	m.Env = []string{rig.ClockVariable + "=" + m.clockFile}
	if w.members = append(w.members, m); w.network != nil {
		w.network.Place(m.Node)
		// Only where it is needed, since memory makes syncing free and setting room aside dear.
		if slices.ContainsFunc(w.steps, func(s step) bool { return strings.HasSuffix(s.kind, "-disk") && s.node == len(w.members)-1 }) {
			rig.Shell(w.t, "mount -t tmpfs -o size=%s disk %s", diskSize, m.Data)
			w.t.Cleanup(func() { rig.Shell(w.t, "umount -l %s", m.Data) })
		}
	}
	return m
}

// start runs a node, unless it is running or some fault keeps it down.
func (w *world) start(m *member) {
	if m.down > 0 || m.Process != nil && m.Running() {
		return
	}
	if m.Process != nil {
		w.checkEnd(m)
	}
	m.mayStop = m.squeezed > 0
	if m.life.Store(m.Start().Process); m.frozen > 0 {
		m.Signal(syscall.SIGSTOP)
	}
}

// checkEnd fails the test if a node's process ended without cause.
func (w *world) checkEnd(m *member) {
	log, killed := m.Log(), m.killed == m.Process
	excused := m.leaving && strings.Contains(log, "has been removed") || m.mayStop && strings.Contains(log, "no space left")
	if rig.Crashed(log) || !killed && !excused {
		w.t.Errorf("%s stopped by itself:\n%s", m.Name, log)
	} else {
		w.history.note("%s had logged:\n%s", m.Name, log)
	}
}

// split returns the nodes that a step is aimed at, and the others.
func (w *world) split(s step) (hit, spared []*member) {
	for i, m := range w.members {
		if i == s.node || s.wholeZone && m.Zone == w.members[s.node].Zone || s.kind == "kill-all" {
			hit = append(hit, m)
		} else {
			spared = append(spared, m)
		}
	}
	return hit, spared
}

func nodesOf(members []*member) (nodes []*rig.Node) {
	for _, m := range members {
		nodes = append(nodes, m.Node)
	}
	return nodes
}

func (w *world) empty(m *member) {
	entries, err := os.ReadDir(m.Data)
	w.must(err)
	for _, entry := range entries {
		w.must(os.RemoveAll(filepath.Join(m.Data, entry.Name())))
	}
}
