package node

import (
	"context"
	"errors"
	"fmt"

	"hopring/fsm"
	"hopring/internal/auth"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/route"
	"hopring/internal/vanity"
	"hopring/ring"
)

// BeginRestore closes an empty cluster to link traffic until the backup with
// this checksum is in, or reports that it is in already. It can be repeated.
func (n *Node) BeginRestore(ctx context.Context, checksum string) (done bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*route.Patience)
	defer cancel()
	view, err := n.FreshView(ctx)
	if err != nil || view.Cluster.Restoring == checksum {
		return false, err
	}
	if view.Cluster.Restoring == "" {
		if err := n.checkEmpty(ctx); err != nil {
			if view.Cluster.Restored == checksum {
				return true, nil
			}
			return false, err
		}
	}
	if err := n.restoreStep(ctx, &pb.Restore{Phase: pb.Restore_BEGIN, Checksum: checksum}); err != nil {
		return false, err
	}
	// A link may have slipped in before every node had stopped taking them.
	if err := n.checkEmpty(ctx); err != nil {
		return false, errors.Join(err, n.restoreStep(ctx, &pb.Restore{Phase: pb.Restore_ABANDON, Checksum: checksum}))
	}
	return false, nil
}

func (n *Node) checkEmpty(ctx context.Context) error {
	if err := n.barrierOnAll(ctx); err != nil {
		return err
	}
	var links uint64
	for _, g := range n.facts(ctx).Groups() {
		if links += g.Applied.Links; g.Leader == "" {
			return fmt.Errorf("%s: %w", ring.Name(g.ID), ErrUnavailable)
		}
	}
	if links > 0 {
		return Refusal(fmt.Sprintf("this cluster already has links (%d); a backup restores only into an empty cluster, so start a new one", links))
	}
	return nil
}

func (n *Node) restoreStep(ctx context.Context, step *pb.Restore) error {
	return n.Change(ctx, &pb.Command{Op: &pb.Command_Restore{Restore: step}})
}

func (n *Node) restoreView(ctx context.Context, checksum string) (*fsm.View, error) {
	view, err := n.FreshView(ctx)
	if err == nil && view.Cluster.Restoring != checksum {
		err = Refusal("no restore of this backup is under way")
	}
	return view, err
}

// RestoreLinks puts some of a backup's links into their shards.
func (n *Node) RestoreLinks(ctx context.Context, checksum string, links *pb.Holdings) error {
	view, err := n.restoreView(ctx, checksum)
	if err != nil {
		return err
	}
	commands, size := map[ring.Group][]*pb.Command{}, map[ring.Group]int{}
	frameFor := func(key []byte, grows int) *pb.Holdings {
		shard := view.ShardOf(key)
		if len(commands[shard]) == 0 || size[shard] >= frameBytes {
			commands[shard], size[shard] = append(commands[shard], &pb.Command{Op: &pb.Command_PutHoldings{PutHoldings: &pb.Holdings{}}}), 0
		}
		size[shard] += grows
		return commands[shard][len(commands[shard])-1].GetPutHoldings()
	}
	for _, h := range links.Holdings {
		put := frameFor(h.Key, h.SizeVT())
		put.Holdings = append(put.Holdings, h)
	}
	for _, l := range links.Ledgers {
		put := frameFor(l.Key, l.SizeVT())
		put.Ledgers = append(put.Ledgers, l)
	}
	var tickets []route.Ticket
	for shard := range commands {
		tickets = append(tickets, n.router.Submit(shard, false, commands[shard]...)...)
	}
	for _, ticket := range tickets {
		if _, _, err := ticket.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// RestoreVanityFile stores one of a backup's vanity files, for FinishRestore to put to use.
func (n *Node) RestoreVanityFile(ctx context.Context, checksum string, f *pb.VanityFile) error {
	if err := vanity.CheckStored(f); err != nil {
		return &link.FieldError{Field: "body", Err: err}
	}
	return n.restoreStep(ctx, &pb.Restore{Phase: pb.Restore_FILE, Checksum: checksum, File: f})
}

// FinishRestore switches to the backup's settings and credentials, and opens the cluster again.
func (n *Node) FinishRestore(ctx context.Context, checksum string, data *pb.ControlData) error {
	if _, err := n.restoreView(ctx, checksum); err != nil {
		return err
	}
	if err := fsm.CheckData(data); err != nil {
		return &link.FieldError{Field: "body", Err: err}
	}
	// A new permutation, or the codes issued since the backup would be issued again in the same order.
	key := auth.RandomBytes(link.CodeKeySize)
	return n.restoreStep(ctx, &pb.Restore{Phase: pb.Restore_FINISH, Checksum: checksum, Data: data, CodeKey: key})
}
