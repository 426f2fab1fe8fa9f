package node

import (
	"context"
	"slices"
	"sync"
	"time"

	"hopring/internal/clock"
	"hopring/internal/health"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/wire"
	"hopring/ring"
)

// statusLimit is how long status and probes wait for anyone. They must answer without a quorum too.
const statusLimit = time.Second

// Status describes the cluster, with or without a quorum.
func (n *Node) Status(ctx context.Context) *wire.Status {
	for looks := 1; ; looks++ {
		f := n.freshFacts(ctx)
		// With every node answering, a stop is most likely a leader handing over, which is no outage.
		if s := f.Status(); s.Writable || len(f.Down) > 0 || looks == 3 || !clock.Sleep(ctx, statusLimit/4) {
			return s
		}
	}
}

// freshFacts is facts with the latest members, if the control group can say in time.
func (n *Node) freshFacts(ctx context.Context) *health.Facts {
	soon, cancel := context.WithTimeout(ctx, statusLimit/2)
	defer cancel()
	_, _ = n.FreshView(soon) // The status itself says when there is no leader.
	return n.facts(ctx)
}

// facts asks every member for its report.
func (n *Node) facts(ctx context.Context) *health.Facts {
	ctx, cancel := context.WithTimeout(ctx, statusLimit)
	defer cancel()
	f := &health.Facts{Cluster: n.control.View().Cluster, Vanity: n.control.View().Vanity, Reports: map[string]*pb.Report{}, Down: map[string]time.Duration{}}
	if n.removed.Load() {
		// It may have been told by a refusal, and not through the log.
		f.Cluster = f.Cluster.CloneVT()
		f.Cluster.Members = slices.DeleteFunc(f.Cluster.Members, func(m *pb.Member) bool { return m.Id == n.id })
	}
	var mu sync.Mutex
	n.forMembers(func(id string) {
		report, err := peer.Report.Call(ctx, n.network, id, &pb.Empty{})
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			f.Reports[id] = report
		} else {
			f.Down[id] = n.downFor(id)
		}
	})
	return f
}

func (n *Node) serveReport(context.Context, string, *pb.Empty) (*pb.Report, error) {
	return n.report(), nil
}

func (n *Node) report() *pb.Report {
	report := &pb.Report{DiskFree: n.diskFree.Load(), DiskFull: n.diskFull.Load()}
	for _, g := range n.host.Groups() {
		r := g.Report()
		if r.Behind = !n.ready.Load(); g.ID() != ring.Control {
			r.Behind = n.behind(n.replicas[g.ID()].Load())
		}
		report.Groups = append(report.Groups, r)
	}
	if view := n.control.View(); view != nil {
		for _, m := range view.Cluster.Members {
			if n.network.Reachable(m.Id) {
				report.Reachable = append(report.Reachable, m.Id)
			}
		}
	}
	return report
}

// Gauges is a node's own figures, for metrics.
type Gauges struct {
	*pb.Report
	Shards, Members                           int
	CacheBytes, CacheMisses                   uint64
	DroppedClicks, BareClicks, UnloggedClicks uint64
}

// Gauges asks no other node.
func (n *Node) Gauges() Gauges {
	return Gauges{
		Report: n.report(), Shards: int(n.control.View().Cluster.Shards), Members: len(n.control.View().Cluster.Members),
		CacheBytes: n.resolver.Size(), CacheMisses: n.resolver.Misses.Load(),
		DroppedClicks: n.clicks.Dropped.Load(), BareClicks: n.clicks.Bare.Load(), UnloggedClicks: n.cfg.ClickLog.Dropped(),
	}
}
