package node

import (
	"time"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/internal/purge"
	"hopring/ring"
)

func (n *Node) purger() *purge.Purger {
	return &purge.Purger{
		After: func() time.Duration { return n.control.View().Settings.PurgeAfter },
		Led: func() (shards []*fsm.Shard) {
			for _, g := range n.host.Groups() {
				if g.ID() != ring.Control && g.Leading() {
					shards = append(shards, n.replicas[g.ID()].Load().state)
				}
			}
			return shards
		},
		Propose: func(shard ring.Group, command *pb.Command) error {
			_, err := n.linkView()
			if err == nil {
				_, _, err = n.router.Submit(shard, false, command)[0].Wait()
			}
			return err
		},
	}
}
