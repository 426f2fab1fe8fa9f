package node

import (
	"context"
	"fmt"

	"hopring/internal/datadir"
	"hopring/internal/pb"
	"hopring/internal/resolve"
	"hopring/internal/tally"
	"hopring/ring"
)

// Click counts a visit to a link. It waits for nothing.
func (n *Node) Click(t *resolve.Target) { n.clicks.Add(&t.Clicks) }

func (n *Node) startTally(shards uint32) error {
	saved, err := n.dir.Read(datadir.UnsentClicks)
	unsent := &pb.Outbox{}
	if err == nil {
		err = unsent.UnmarshalVT(saved)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w; delete the file to go on without those clicks", n.dir.Path(datadir.UnsentClicks), err)
	}
	n.tally = tally.Start(tally.Config{
		Buffer: &n.clicks, Node: n.id, Boot: n.dir.Identity().Boot, Shards: shards, Unsent: unsent,
		Deliver: func(ctx context.Context, shard ring.Group, batch *pb.Batch) error {
			_, err := n.router.Deliver(ctx, shard, batch, false)
			return err
		},
	})
	return nil
}

func (n *Node) stopTally() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	unsent, err := n.tally.Close(ctx).MarshalVT()
	if err != nil {
		return err
	}
	return n.dir.Write(datadir.UnsentClicks, unsent)
}
