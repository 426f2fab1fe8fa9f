package node

import (
	"context"
	"fmt"
	"sync"

	"hopring/fsm"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/ring"
)

// maxDraws bounds the tries for a free code. Codes that differ only in letter case share a key, so among ten billion links one in five is taken.
const maxDraws = 16

// Creation is one link to create, and afterwards what came of it.
type Creation struct {
	// Stored.Link has no code if one is to be drawn. It is replaced by the link that was found, if any.
	Stored
	// Import is set for a row of a file.
	Import  *pb.Import
	Outcome pb.Outcome
	// Err, if set beforehand, makes Create pass over this one.
	Err   error
	drawn bool
}

// carrier takes commands to a shard, and returns what waits for the result of each.
type carrier func(ring.Group, []*pb.Command) (wait func(i int) (*pb.Result, error))

// Create makes links. Each succeeds or fails by itself.
func (n *Node) Create(caller *pb.Caller, creations ...*Creation) {
	n.create(caller, creations, func(shard ring.Group, commands []*pb.Command) func(int) (*pb.Result, error) {
		tickets := n.router.Submit(shard, false, commands...)
		return func(i int) (*pb.Result, error) {
			result, _, err := tickets[i].Wait()
			return result, err
		}
	})
}

// Try says what Create would come to, and changes nothing. A link that would get a new code is left with none.
func (n *Node) Try(ctx context.Context, caller *pb.Caller, creations ...*Creation) {
	n.create(caller, creations, func(shard ring.Group, commands []*pb.Command) func(int) (*pb.Result, error) {
		answer := sync.OnceValues(func() (answer *pb.Answer, err error) {
			err = n.behindBarrier(ctx, shard, func(ctx context.Context, node string, index uint64) (err error) {
				answer, err = peer.Try.Call(ctx, n.network, node, &pb.TryRequest{Shard: shard, MinIndex: index, Commands: commands})
				return err
			})
			return answer, err
		})
		return func(i int) (*pb.Result, error) {
			a, err := answer()
			if err != nil {
				return nil, err
			}
			return a.Results[i], nil
		}
	})
	for _, c := range creations {
		if c.drawn && c.Err == nil && c.Outcome == pb.Outcome_OUTCOME_DONE {
			n.codes.Return(c.Domain, c.Link.Code)
			c.Link.Code = ""
		}
	}
}

func (n *Node) serveTry(ctx context.Context, _ string, request *pb.TryRequest) (*pb.Answer, error) {
	r, err := n.replicaAt(ctx, request.Shard, request.MinIndex)
	if err != nil {
		return nil, err
	}
	return r.state.Try(request)
}

func (n *Node) create(caller *pb.Caller, creations []*Creation, carry carrier) {
	view, err := n.writeView()
	var pending []*Creation
	for _, c := range creations {
		if c.Err == nil {
			if c.Err, c.drawn = err, c.Link.Code == ""; err == nil {
				pending = append(pending, c)
			}
		}
	}
	for range maxDraws {
		if pending = n.send(view, caller, pending, carry); len(pending) == 0 {
			return
		}
	}
	for _, c := range pending {
		c.Err = fmt.Errorf("%d generated codes in a row were taken", maxDraws)
	}
}

// send takes the creations to their shards, and returns those whose generated code was taken.
func (n *Node) send(view *fsm.View, caller *pb.Caller, creations []*Creation, carry carrier) (again []*Creation) {
	type parcel struct {
		creations []*Creation
		commands  []*pb.Command
		wait      func(int) (*pb.Result, error)
	}
	parcels := map[ring.Group]*parcel{}
	var noCodes error
	for _, c := range creations {
		l := c.Link
		if c.drawn {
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
		p.commands = append(p.commands, &pb.Command{Op: &pb.Command_CreateLink{CreateLink: &pb.CreateLink{Key: key, Link: l, Admin: caller.Admin, Import: c.Import}}})
	}
	for shard, p := range parcels {
		p.wait = carry(shard, p.commands)
	}
	for _, p := range parcels {
		for i, c := range p.creations {
			result, err := p.wait(i)
			if c.Err = err; err == nil && !n.finishCreate(c, result) {
				again = append(again, c)
			}
		}
	}
	return again
}

// finishCreate records a creation's result, or reports that it needs another code.
func (n *Node) finishCreate(c *Creation, result *pb.Result) bool {
	switch c.Outcome = result.Outcome; {
	case c.Outcome == pb.Outcome_OUTCOME_TAKEN && c.drawn:
		return false
	case c.Outcome == pb.Outcome_OUTCOME_REFUSED:
		c.Err = Refusal(result.Reason)
	case result.Link != nil:
		if c.drawn {
			n.codes.Return(c.Domain, c.Link.Code)
		}
		c.Link, c.Clicks = result.Link, result.Clicks
	default:
		c.Err = link.Failure(c.Outcome)
	}
	return true
}
