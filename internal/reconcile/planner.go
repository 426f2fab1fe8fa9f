package reconcile

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"hopring/fsm"
	"hopring/internal/clock"
	"hopring/internal/health"
	"hopring/internal/pb"
	"hopring/ring"
)

// Planner keeps the control state in step with the members, while this node leads the control group.
type Planner struct {
	Leading func() bool
	View    func() *fsm.View
	// Down returns how long a member has been out of touch, or zero.
	Down    func(node string) time.Duration
	Facts   func(context.Context) *health.Facts
	Propose func(context.Context, *pb.Command) error
	Log     *slog.Logger
}

// Run returns when ctx ends.
func (p *Planner) Run(ctx context.Context) {
	for clock.Tick(ctx, every) {
		if !p.Leading() {
			continue
		}
		// A refusal or a lost quorum only means that the next round looks again.
		if command, message, about := p.next(ctx, p.View()); command != nil && p.Propose(ctx, command) == nil {
			p.Log.Info(message, about...)
		}
	}
}

// next returns the most pressing change, with what to log once it is made.
func (p *Planner) next(ctx context.Context, view *fsm.View) (command *pb.Command, message string, about []any) {
	c := view.Cluster
	for _, m := range c.Members {
		switch down := p.Down(m.Id); {
		case m.Dead && down == 0:
			return markDead(false, m.Id), "a node is back, and takes its share again", []any{"node", m.Name}
		case !m.Dead && view.Settings.RepairAfter > 0 && down > view.Settings.RepairAfter:
			return markDead(true, p.downWith(c, m)...), "a node has been down for repair_after; its replicas go to other nodes where there are any", []any{"node", m.Name}
		}
	}
	if c.Placement.Roster != c.Roster {
		placement := ring.Place(c)
		return &pb.Command{Op: &pb.Command_Place{Place: placement}}, "made a new placement", []any{"version", placement.Version}
	}
	for _, m := range c.Members {
		if m.Leaving && emptied(p.Facts(ctx), m.Id) {
			return &pb.Command{Op: &pb.Command_Expel{Expel: m.Id}}, "removed a node", []any{"node", m.Name}
		}
	}
	return nil, "", nil
}

// downWith returns the node alone, or its whole zone if all of that is down.
// Marked one by one, a dead zone's replicas would be shuffled among its own nodes.
func (p *Planner) downWith(c *pb.Cluster, dead *pb.Member) []string {
	var zone []string
	for _, m := range c.Members {
		if m.Zone != dead.Zone {
			continue
		}
		if p.Down(m.Id) == 0 {
			return []string{dead.Id}
		}
		zone = append(zone, m.Id)
	}
	return zone
}

func markDead(dead bool, nodes ...string) *pb.Command {
	return &pb.Command{Op: &pb.Command_MarkDead{MarkDead: &pb.MarkDead{Nodes: nodes, Dead: dead}}}
}

// emptied reports whether every group has let go of a node. It follows the control group to the end, to hear of it.
func emptied(f *health.Facts, node string) bool {
	return !slices.ContainsFunc(f.Groups(), func(g health.Group) bool {
		if g.ID == ring.Control {
			return slices.Contains(g.Members.Voters, node)
		}
		return g.Leader == "" || ring.Holds(g.Members, node)
	})
}
