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
	"hopring/internal/route"
	"hopring/ring"
)

const (
	// maxDraws bounds the tries for a free code. One in hundreds is taken even in a very large cluster.
	maxDraws = 8
	// echoLimit is how long an edit waits for this node's own replica to show it.
	echoLimit = 250 * time.Millisecond
)

// Creation is one link to create, and afterwards what came of it.
type Creation struct {
	// Stored.Link has a code only if it is a custom alias. It is replaced by the link that was made or found.
	Stored
	// Reused means that a plain request met its earlier link.
	Reused bool
	// Err, if set beforehand, makes Create pass over this one.
	Err error
}

// writeView returns the control state, unless this node must refuse writes now.
func (n *Node) writeView() (*fsm.View, error) {
	if n.diskFull.Load() {
		return nil, fmt.Errorf("%w (this one has %d MB free)", ErrDiskFull, n.diskFree.Load()>>20)
	}
	return n.linkView()
}

// Create makes links. Each succeeds or fails by itself.
func (n *Node) Create(caller *pb.Caller, creations ...*Creation) {
	view, err := n.writeView()
	var pending []*Creation
	for _, c := range creations {
		if c.Err == nil {
			if c.Err = err; err == nil {
				pending = append(pending, c)
			}
		}
	}
	for range maxDraws {
		if pending = n.tryCreate(view, caller, pending); len(pending) == 0 {
			return
		}
	}
	for _, c := range pending {
		c.Err = fmt.Errorf("%d generated codes in a row were taken", maxDraws)
	}
}

// tryCreate sends the creations to their shards, and returns those whose generated code was taken.
func (n *Node) tryCreate(view *fsm.View, caller *pb.Caller, creations []*Creation) (again []*Creation) {
	type parcel struct {
		creations []*Creation
		commands  []*pb.Command
		tickets   []route.Ticket
	}
	parcels := map[ring.Group]*parcel{}
	var noCodes error
	for _, c := range creations {
		l := c.Link
		if !l.Custom {
			// One failure to lease IDs is waited for once, not once for each link of a batch.
			if noCodes == nil {
				l.Code, noCodes = n.codes.Draw(view.Cluster.CodeKey, c.Domain, link.Claim(c.Domain, l))
			}
			if c.Err = noCodes; c.Err != nil {
				continue
			}
		}
		key := link.Key(c.Domain, l.Code)
		p := parcels[view.ShardOf(key)]
		if p == nil {
			p = &parcel{}
			parcels[view.ShardOf(key)] = p
		}
		p.creations = append(p.creations, c)
		p.commands = append(p.commands, &pb.Command{Op: &pb.Command_CreateLink{CreateLink: &pb.CreateLink{Key: key, Link: l, Admin: caller.Admin}}})
	}
	for shard, p := range parcels {
		p.tickets = n.router.Submit(shard, false, p.commands...)
	}
	for _, p := range parcels {
		for i, c := range p.creations {
			if !n.finishCreate(c, p.tickets[i]) {
				again = append(again, c)
			}
		}
	}
	return again
}

// finishCreate records a creation's result, or reports that it needs another code.
func (n *Node) finishCreate(c *Creation, ticket route.Ticket) bool {
	result, _, err := ticket.Wait()
	switch {
	case err != nil:
		c.Err = err
	case result.Outcome == pb.Outcome_OUTCOME_TAKEN && !c.Link.Custom:
		return false
	case result.Link != nil:
		if !c.Link.Custom {
			n.codes.Return(c.Domain, c.Link.Code)
		}
		c.Link, c.Clicks, c.Reused = result.Link, result.Clicks, result.Outcome == pb.Outcome_OUTCOME_REUSED
	default:
		c.Err = link.Failure(result.Outcome)
	}
	return true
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
