package node

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"

	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/route"
	"hopring/internal/wire"
	"hopring/ring"
)

// Verify compares a group's replicas at one point in its log.
func (n *Node) Verify(ctx context.Context, g ring.Group) (*wire.Verification, error) {
	view, err := n.View()
	if err != nil {
		return nil, err
	}
	if g != ring.Control && g >= view.Cluster.Shards {
		return nil, Refusal(fmt.Sprintf("group: the shards are 0 to %d", view.Cluster.Shards-1))
	}
	_, index, err := n.router.Submit(g, true, &pb.Command{Op: &pb.Command_Digest{Digest: true}})[0].Wait()
	if err != nil {
		return nil, err
	}

	// Only the replicas know who the group's members were at that point, so every node is asked.
	var mu sync.Mutex
	var members *pb.Replicas
	copies := map[string]wire.Copy{}
	n.forMembers(func(id string) {
		reply, err := peer.Digest.Call(ctx, n.network, id, &pb.DigestRequest{Group: g, Index: index})
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			copies[id] = wire.Copy{Failure: err.Error()}
			return
		}
		copies[id], members = wire.Copy{Checksum: hex.EncodeToString(reply.Checksum), Links: reply.Applied.Links}, reply.Applied.Members
	})
	if members == nil {
		return nil, fmt.Errorf("%s: %w", ring.Name(g), route.ErrUnavailable)
	}

	v := &wire.Verification{Group: ring.Name(g), Index: index}
	for _, id := range ring.Holders(members) {
		c, asked := copies[id]
		if c.Node = cmp.Or(view.Member(id).GetName(), id); !asked {
			c.Failure = "this node has not heard of it yet"
		}
		v.Copies = append(v.Copies, c)
	}
	slices.SortFunc(v.Copies, func(a, b wire.Copy) int { return cmp.Compare(a.Node, b.Node) })
	v.Equal = !v.Differs() && !slices.ContainsFunc(v.Copies, func(c wire.Copy) bool { return c.Failure != "" })
	return v, nil
}

func (n *Node) serveDigest(ctx context.Context, _ string, request *pb.DigestRequest) (*pb.DigestReply, error) {
	machine := &n.control.Machine
	if request.Group != ring.Control {
		r, err := n.replicaAt(ctx, request.Group, 0)
		if err != nil {
			return nil, err
		}
		machine = &r.state.Machine
	}
	soon, cancel := context.WithTimeout(ctx, route.Patience)
	defer cancel()
	if machine.Await(soon, request.Index) != nil {
		return nil, errors.New("the replica is behind")
	}
	return machine.Digest(ctx, request.Index)
}
