package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A schedule follows from its seed alone. How the processes interleave under it does not, so a replay may take a few tries.
type schedule struct {
	zones       string
	shards      int
	repairAfter string
	steps       []step
}

// step is a fault, or a chore that faults are aimed at.
type step struct {
	at, lasts time.Duration
	kind      string
	// node counts from zero, in the order of joining. A fault takes in the node's whole zone if wholeZone is set.
	node      int
	wholeZone bool
}

var (
	shapes = []string{"abc", "abc", "aabc", "abcd", "aabbc", "aabbcc", "aaaa"}
	chores = []string{"join", "remove", "backup"}
	// Kills and partitions are the likeliest in life, so they are listed twice.
	kinds = []string{"kill", "kill", "kill-all", "restart-alone", "freeze", "partition", "partition", "deafen", "mute", "bridge", "loss", "delay",
		"wipe", "short-disk", "full-disk", "clock-ahead", "clock-behind"}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func newSchedule(seed uint64) schedule {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(least, most int) time.Duration {
		return time.Duration(least+random.IntN(most-least)) * time.Millisecond
	}
	s := schedule{zones: pick(random, shapes), shards: 2 << random.IntN(2), repairAfter: pick(random, []string{"10m", "2s"})}
	nodes, wiped := len(s.zones), false
	fault := func(at time.Duration, node int) {
		kind := pick(random, kinds)
		// Two lost disks can be a majority, which nothing promises to survive.
		if kind == "wipe" && wiped {
			kind = "kill"
		}
		wiped = wiped || kind == "wipe"
		lasts := between(200, 5000)
		if kind == "restart-alone" {
			lasts = 5 * time.Second // A node that wrongly waits for a leader must have time to give up.
		}
		s.steps = append(s.steps, step{at, lasts, kind, node, random.IntN(3) == 0 && s.zones != "aaaa" && kind != "wipe" && !strings.HasSuffix(kind, "-disk")})
	}
	for at := between(300, 800); at < 9*time.Second; at += between(300, 3000) {
		node := random.IntN(nodes)
		if random.IntN(5) >= 2 {
			fault(at, node)
			continue
		}
		chore := step{at: at, kind: pick(random, chores), node: node}
		if chore.kind == "remove" && nodes == 3 {
			chore.kind = "join"
		}
		if s.steps = append(s.steps, chore); chore.kind == "join" {
			nodes++
		}
		// A chore is over in a moment, so its fault comes hard on its heels, and often to the newest node.
		at += between(0, 60)
		fault(at, pick(random, []int{nodes - 1, node, random.IntN(nodes)}))
	}
	slices.SortStableFunc(s.steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return s
}

func (s schedule) String() string {
	lines := []string{fmt.Sprintf("nodes in zones %s, %d shards, repair after %s", s.zones, s.shards, s.repairAfter)}
	for _, step := range s.steps {
		lines = append(lines, fmt.Sprintf("%7v %v", step.at, step))
	}
	return strings.Join(lines, "\n")
}

func (s step) String() string {
	text := fmt.Sprintf("%s n%d", s.kind, s.node+1)
	switch {
	case s.kind == "join":
		return fmt.Sprintf("join beside n%d", s.node+1)
	case s.lasts == 0:
		return text
	case s.wholeZone:
		text += " and its zone"
	}
	return fmt.Sprintf("%s for %v", text, s.lasts)
}
