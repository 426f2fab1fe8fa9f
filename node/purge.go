package node

import (
	"time"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/internal/purge"
	"hopring/ring"
)

// startPurging removes the links that expired long ago, the days of clicks that are past their retention,
// and the clicks of environments that are gone.
func (n *Node) startPurging() {
	links := n.purger(func(p *pb.Purge) *pb.Command { return &pb.Command{Op: &pb.Command_Purge{Purge: p}} })
	links.After, links.Find = func() time.Duration { return n.control.View().Settings.PurgeAfter }, (*fsm.Shard).Expired
	days := n.purger(func(p *pb.Purge) *pb.Command { return &pb.Command{Op: &pb.Command_ForgetDays{ForgetDays: p}} })
	days.After, days.Find = func() time.Duration { return n.control.View().Settings.StatsRetention }, (*fsm.Shard).Aged
	paths := *links
	paths.Find = func(shard *fsm.Shard, cursor []byte, _ int64) ([]*pb.LinkID, []byte, error) {
		return shard.Orphans(cursor, n.control.View().Vanity)
	}
	for _, p := range []*purge.Purger{links, days, &paths} {
		n.workers.Go(func() { p.Run(n.ctx) })
	}
}

func (n *Node) purger(command func(*pb.Purge) *pb.Command) *purge.Purger {
	return &purge.Purger{
		Led: func() (shards []*fsm.Shard) {
			for _, g := range n.host.Groups() {
				if g.ID() != ring.Control && g.Leading() {
					shards = append(shards, n.replicas[g.ID()].Load().state)
				}
			}
			return shards
		},
		Propose: func(shard ring.Group, p *pb.Purge) error {
			_, err := n.linkView()
			if err == nil {
				_, _, err = n.router.Submit(shard, false, command(p))[0].Wait()
			}
			return err
		},
	}
}
