package node

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"hopring/ring"
)

// Ready returns nil if the node should be sent visitors.
func (n *Node) Ready() error {
	view, err := n.linkView()
	switch {
	case err != nil:
		return err
	case n.draining.Load():
		return errors.New("this node is stopping")
	case n.removed.Load() || view.Member(n.id).GetLeaving():
		return errors.New("this node is being removed")
	case !n.ready.Load():
		return errors.New("this node is catching up")
	}
	return nil
}

// Writable returns nil if the node takes writes and every group has a leader in reach.
func (n *Node) Writable(ctx context.Context) error {
	if _, err := n.writeView(); err != nil {
		return err
	}
	if n.draining.Load() || n.control.View().Member(n.id).GetLeaving() || n.removed.Load() {
		return n.Ready()
	}
	ctx, cancel := context.WithTimeout(ctx, statusLimit)
	defer cancel()
	return n.barrierOnAll(ctx)
}

func (n *Node) barrierOnAll(ctx context.Context) error {
	var barriers errgroup.Group
	for _, g := range ring.Groups(n.control.View().Cluster.Shards) {
		barriers.Go(func() error {
			_, err := n.router.Barrier(ctx, g)
			return err
		})
	}
	return barriers.Wait()
}
