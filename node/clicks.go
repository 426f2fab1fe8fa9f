package node

import (
	"context"
	"fmt"

	"hopring/internal/clicks"
	"hopring/internal/datadir"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/tally"
	"hopring/internal/visitor"
	"hopring/ring"
)

// Click counts a visit to a link. It waits for nothing.
func (n *Node) Click(c *clicks.Click) { n.clicks.Add(c) }

// Countries returns what finds visitors' countries, which may be nil.
func (n *Node) Countries() *visitor.Countries { return n.cfg.Countries }

func (n *Node) startTally() error {
	saved, err := n.dir.Read(datadir.UnsentClicks)
	unsent := &pb.Outbox{}
	if err == nil {
		err = unsent.UnmarshalVT(saved)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w; delete the file to go on without those clicks", n.dir.Path(datadir.UnsentClicks), err)
	}
	n.tally = tally.Start(tally.Config{
		Buffer: n.clicks, Node: n.id, Boot: n.dir.Identity().Boot, View: n.control.View,
		Countries: n.cfg.Countries, Stream: n.cfg.ClickLog, Unsent: unsent,
		Deliver: func(ctx context.Context, shard ring.Group, batch []byte) error {
			_, err := n.router.Deliver(ctx, shard, batch, false)
			return err
		},
	})
	peer.Hot.Serve(n.network, func(context.Context, string, *pb.Empty) (*pb.Hot, error) { return n.tally.Hot(), nil })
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
