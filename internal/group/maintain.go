package group

import (
	"time"

	"github.com/hashicorp/raft"

	"hopring/internal/clock"
)

// catchUpGrace is how long after a snapshot the log is kept whole, for the follower to go on from there.
const catchUpGrace = 10 * time.Second

func (g *Group) maintain() {
	mark, _ := g.store.FirstIndex()
	for clock.Tick(g.ctx, timeout) {
		mark = g.trim(mark)
		g.unstick()
		if g.short() {
			g.retire(g.ctx)
		}
	}
}

// trim cuts the log up to the last mark once it has grown enough, and returns the mark for next time.
func (g *Group) trim(mark uint64) uint64 {
	tuning, applied := g.host.tuning, g.Applied().Index
	grown := applied >= mark+tuning.trimEntries || g.appliedBytes.Load() >= tuning.trimBytes
	if !grown || g.sending.Load() > 0 || g.sent.Age() < catchUpGrace {
		return mark
	}
	// After installing a snapshot Raft still remembers the wiped log's last
	// index. Keeping more entries than any uncommitted tail has means that no
	// follower is sent a snapshot that ends before that index.
	trailing := max(applied-min(mark, applied), tuning.minTrailing)
	if g.cut(trailing) != nil {
		return mark // It is refused during a change of members or leader, and tried again.
	}
	g.appliedBytes.Store(0)
	g.log.Debug("cut the log", "applied", applied, "entries_kept", trailing)
	return applied
}

// cut leaves the log its last few entries.
func (g *Group) cut(trailing uint64) error {
	r := g.raft()
	c := r.ReloadableConfig()
	c.TrailingLogs = trailing
	if err := r.ReloadConfig(c); err != nil {
		return err
	}
	return r.wait(g.ctx, func() raft.Future { return r.Snapshot() })
}

// unstick restarts a Raft that goes on refusing proposals for a leadership
// transfer. Stepping down in the middle of one can leave its flag set for good.
func (g *Group) unstick() {
	if !g.Leading() {
		g.stuckSince.Clear()
		return
	}
	if !g.stuckSince.IsSet() {
		return
	}
	// The refusal may be an old one, with no proposal since.
	if _, err := g.commit(g.ctx, nil); err == nil || !g.stuckSince.IsSet() || g.stuckSince.Age() < g.host.tuning.stuckAfter {
		return
	}
	g.log.Warn("restarting the replica: a leadership transfer never ended")
	g.raft().stop()
	g.stuckSince.Clear()
	if err := g.start(); err != nil {
		g.host.fatal(err)
	}
}
