package group

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"hopring/internal/clock"
)

// stagger parts the voters' hurried elections, so that they do not split the vote.
const stagger = 50 * time.Millisecond

// Suspect starts early elections in the groups that a node leads, which has
// not been heard since the given time. A false alarm is harmless: a follower
// that hears its leader meanwhile stays put, and so does one that the others
// refuse a pre-vote.
func (h *Host) Suspect(node string, since time.Time) {
	for _, g := range h.Groups() {
		voters := slices.DeleteFunc(g.members().Voters, func(id string) bool { return id == node })
		slices.Sort(voters)
		rank := slices.Index(voters, h.network.Self())
		if g.Leader() != node || rank < 0 {
			continue
		}
		// Turned by the group's number, so that no one node inherits them all.
		rank = (rank + int(g.id)) % len(voters)
		g.spawn(func() {
			if clock.Sleep(g.ctx, time.Until(since.Add(lease+time.Duration(rank)*stagger))) && g.Leader() == node {
				g.hurry(node)
			}
		})
	}
}

// Campaign makes a replica that has just started stand for election now, rather than after a timeout.
func (g *Group) Campaign() { g.spawn(func() { g.hurry("") }) }

// hurry lowers the timeouts to their floor, which makes Raft check its leader
// at once, and raises them again when there is a leader other than the suspect.
func (g *Group) hurry(suspect string) {
	r := g.raft()
	if g.host.retiring.Load() || !r.hurrying.CompareAndSwap(false, true) {
		return
	}
	defer r.hurrying.Store(false)
	r.setTimeouts(lease)
	defer r.setTimeouts(timeout)
	for end := time.Now().Add(3 * timeout); time.Now().Before(end) && clock.Sleep(g.ctx, stagger); {
		if leader := g.Leader(); leader != "" && (leader != suspect || time.Since(r.LastContact()) < lease/2) {
			return
		}
	}
}

func (r *instance) setTimeouts(d time.Duration) {
	r.reload(func(c *raft.ReloadableConfig) { c.HeartbeatTimeout, c.ElectionTimeout = d, d })
}

func (r *instance) reload(change func(*raft.ReloadableConfig)) {
	r.reloading.Lock()
	defer r.reloading.Unlock()
	c := r.ReloadableConfig()
	change(&c)
	if err := r.ReloadConfig(c); err != nil {
		panic(err) // Only this package's constants get here.
	}
}

// retire hands leadership to any voter that can take it.
func (g *Group) retire(ctx context.Context) {
	voters := g.members().Voters
	for i := range voters {
		id := voters[(i+int(g.id))%len(voters)]
		if g.Leading() && id != g.host.network.Self() && g.CaughtUp(id) {
			_ = g.handOver(ctx, id) // The next voter is tried, and failing all, the others elect one.
		}
	}
}
