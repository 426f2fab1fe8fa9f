package node

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"hopring/fsm"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/resolve"
)

// echoLimit is how long an edit waits for this node's own replica to show it.
const echoLimit = 250 * time.Millisecond

// writeView returns the control state, unless this node must refuse writes now.
func (n *Node) writeView() (*fsm.View, error) {
	if n.diskFull.Load() {
		return nil, fmt.Errorf("%w (this one has %d MB free)", ErrDiskFull, n.diskFree.Load()>>20)
	}
	return n.linkView()
}

// Update changes a link.
func (n *Node) Update(ctx context.Context, s *pb.Subject, edit *pb.Edit) (Stored, error) {
	result, err := n.alter(ctx, s.Key, &pb.Command{Op: &pb.Command_UpdateLink{
		UpdateLink: &pb.UpdateLink{Subject: s, Edit: edit, At: time.Now().UnixMilli()},
	}})
	return Stored{result.GetLink(), link.Domain(s.Key), result.GetClicks()}, err
}

// Delete removes a link.
func (n *Node) Delete(ctx context.Context, s *pb.Subject) error {
	_, err := n.alter(ctx, s.Key, &pb.Command{Op: &pb.Command_DeleteLink{DeleteLink: &pb.DeleteLink{Subject: s}}})
	return err
}

// alter commits a change to an existing link. Whoever made it will try the link on this node next, so it waits to see it here.
func (n *Node) alter(ctx context.Context, key []byte, command *pb.Command) (*pb.Result, error) {
	view, err := n.writeView()
	if err != nil {
		return nil, err
	}
	shard := view.ShardOf(key)
	result, index, err := n.router.Submit(shard, true, command)[0].Wait()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, echoLimit)
	defer cancel()
	if r := n.replicas[shard].Load(); r == nil || n.behind(r) || r.state.Await(ctx, index) != nil {
		n.resolver.LinksChanged(key)
	}
	return result, link.Failure(result.Outcome)
}

// SpendVisit takes one of a link's max_visits, or says why there is none to take.
func (n *Node) SpendVisit(t *resolve.Target) error {
	view, err := n.linkView()
	if err != nil {
		return err
	}
	id := &pb.LinkID{Key: []byte(t.Clicks.Key), Nonce: t.Clicks.Nonce}
	result, _, err := n.router.Submit(view.ShardOf(id.Key), false, &pb.Command{Op: &pb.Command_SpendVisit{SpendVisit: id}})[0].Wait()
	return cmp.Or(err, link.Failure(result.GetOutcome()))
}
