// Package purge removes old things, such as expired links, from the shards that this node leads.
//
// Invariant: the shard checks each again, so a link that was renewed meanwhile stays.
package purge

import (
	"context"
	"time"

	"hopring/fsm"
	"hopring/internal/clock"
	"hopring/internal/pb"
	"hopring/ring"
)

const (
	daily = 24 * time.Hour
	// firstAfter is short of a day, or a node that is restarted daily would never purge.
	firstAfter = 15 * time.Minute
	// rest is how many times longer than each step it pauses after it.
	rest = 19
)

// Purger is the running job.
type Purger struct {
	// After returns the age at which things go, or zero for never.
	After func() time.Duration
	// Find returns what is older than a time among a shard's next rows after a cursor, and the next cursor or nil.
	Find func(shard *fsm.Shard, cursor []byte, before int64) ([]*pb.LinkID, []byte, error)
	// Led returns the shards that this node leads.
	Led     func() []*fsm.Shard
	Propose func(ring.Group, *pb.Purge) error
}

// Run returns when ctx ends.
func (p *Purger) Run(ctx context.Context) {
	began, swept := time.Now(), map[ring.Group]time.Time{}
	for clock.Tick(ctx, time.Second) {
		for _, shard := range p.Led() {
			after := p.After()
			if after == 0 || time.Since(began) < min(after, firstAfter) || time.Since(swept[shard.Group()]) < min(after, daily) {
				continue
			}
			// One that fails, for want of a quorum or of disk, is no more urgent than it was.
			swept[shard.Group()] = time.Now()
			p.sweep(ctx, shard)
		}
	}
}

func (p *Purger) sweep(ctx context.Context, shard *fsm.Shard) {
	// The setting is read at each step, so that an operator who sees a mistake can stop it.
	for cursor := []byte(nil); p.After() > 0; {
		start := time.Now()
		before := start.Add(-p.After()).UnixMilli()
		expired, reached, err := p.Find(shard, cursor, before)
		if err == nil && len(expired) > 0 {
			err = p.Propose(shard.Group(), &pb.Purge{Links: expired, Before: before})
		}
		if cursor = reached; err != nil || cursor == nil || !clock.Sleep(ctx, rest*time.Since(start)) {
			return
		}
	}
}
