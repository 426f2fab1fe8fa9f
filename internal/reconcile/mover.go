// Package reconcile brings the cluster to its placement, and the placement up to date with the members.
//
// Invariants: only a group's leader changes the group, one safe step at a
// time; only the control leader computes a placement; any step may be cut
// short and taken again.
package reconcile

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"hopring/fsm"
	"hopring/internal/clock"
	"hopring/internal/group"
	"hopring/internal/pb"
	"hopring/ring"
)

const (
	every = 200 * time.Millisecond
	// maxFilling is how many of its shards a leader has being copied at once.
	maxFilling = 2
	stepLimit  = 5 * time.Second
	// retryAfter spaces out steps that fail, because a handover holds up writes for a moment.
	retryAfter = time.Second
)

// Mover walks the groups that this node leads to their placement.
type Mover struct {
	Host      *group.Host
	Self      string
	View      func() *fsm.View
	Reachable func(node string) bool
	Log       *slog.Logger
}

// Run returns when ctx ends.
func (m *Mover) Run(ctx context.Context) {
	var steps sync.WaitGroup
	defer steps.Wait()
	// busy holds the step that each group is in the middle of.
	var busy sync.Map
	for clock.Tick(ctx, every) {
		view := m.View()
		if view == nil {
			continue
		}
		led := slices.DeleteFunc(m.Host.Groups(), func(g *group.Group) bool { return !g.Leading() })
		room := maxFilling
		for _, g := range led {
			if step, _ := busy.Load(g.ID()); g.ID() != ring.Control && (step == ring.AddReader || g.Sending()) {
				room--
			}
		}
		for _, g := range led {
			applied := g.Applied()
			step := m.next(g, applied.Members, view.Placed(g.ID()))
			copies := step.Action == ring.AddReader && g.ID() != ring.Control
			if step.Action == ring.Stay || copies && room <= 0 {
				continue
			}
			if _, taken := busy.LoadOrStore(g.ID(), step.Action); taken {
				continue
			}
			if copies {
				room--
			}
			steps.Go(func() {
				defer busy.Delete(g.ID())
				m.take(ctx, g, step, applied.MembersIndex, view.Member(step.Node).GetName())
			})
		}
	}
}

func (m *Mover) next(g *group.Group, have, want *pb.Replicas) ring.Step {
	members := &pb.Replicas{Voters: have.Voters, Readers: have.Readers, Leader: m.Self}
	return ring.NextStep(ring.Standing{Members: members, Reachable: m.Reachable, CaughtUp: g.CaughtUp}, want)
}

func (m *Mover) take(ctx context.Context, g *group.Group, step ring.Step, basis uint64, name string) {
	limited, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	log := m.Log.With("group", ring.Name(g.ID()), "step", step.Action.String(), "node", name)
	if err := g.Take(limited, step, basis); err != nil {
		log.Debug("a step failed and will be taken again", "error", err)
		clock.Sleep(ctx, retryAfter)
		return
	}
	log.Debug("took a step towards the placement")
}
