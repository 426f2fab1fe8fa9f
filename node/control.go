package node

import (
	"context"
	"sync"
	"time"

	"hopring/fsm"
	"hopring/internal/auth"
	"hopring/internal/codes"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/route"
	"hopring/internal/settings"
	"hopring/ring"
)

// spreadLimit is how long a change waits for a node that is connected but slow to apply it.
const spreadLimit = time.Second

// View returns the control state as this node has it.
func (n *Node) View() (*fsm.View, error) {
	if view := n.control.View(); view != nil {
		return view, nil
	}
	return nil, ErrStarting
}

// FreshView is View after catching up with the control leader. If none answers in time, it says so and returns the view as it is.
func (n *Node) FreshView(ctx context.Context) (*fsm.View, error) {
	ctx, cancel := context.WithTimeout(ctx, route.Patience)
	defer cancel()
	barrier, err := n.router.Barrier(ctx, ring.Control)
	if err == nil && n.control.Await(ctx, barrier.Index) != nil {
		err = ErrUnavailable
	}
	return n.control.View(), err
}

// propose commits a command to the control group.
func (n *Node) propose(command *pb.Command) (*pb.Result, uint64, error) {
	result, index, err := n.router.Submit(ring.Control, true, command)[0].Wait()
	if result.GetOutcome() == pb.Outcome_OUTCOME_REFUSED {
		err = Refusal(result.Reason)
	}
	return result, index, err
}

// Change commits a command to the control group, and returns once every node in reach has applied it.
func (n *Node) Change(ctx context.Context, command *pb.Command) error {
	_, err := n.change(ctx, command)
	return err
}

func (n *Node) change(ctx context.Context, command *pb.Command) (*pb.Result, error) {
	result, index, err := n.propose(command)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, spreadLimit)
	defer cancel()
	// The change is made whether or not they answer.
	n.forMembers(func(id string) { _, _ = peer.Await.Call(ctx, n.network, id, &pb.AwaitRequest{Index: index}) })
	return result, nil
}

func (n *Node) serveAwait(ctx context.Context, _ string, request *pb.AwaitRequest) (*pb.Empty, error) {
	ctx, cancel := context.WithTimeout(ctx, spreadLimit)
	defer cancel()
	return &pb.Empty{}, n.control.Await(ctx, request.Index)
}

// forMembers calls f for all members at once, and waits.
func (n *Node) forMembers(f func(id string)) {
	var calls sync.WaitGroup
	for _, m := range n.control.View().Cluster.Members {
		calls.Go(func() { f(m.Id) })
	}
	calls.Wait()
}

func (n *Node) leaseIDs() (uint64, error) {
	result, _, err := n.propose(&pb.Command{Op: &pb.Command_LeaseIds{LeaseIds: &pb.LeaseIDs{Count: codes.RangeSize}}})
	return result.GetFirstId(), err
}

// RecoveryKey checks the proof that someone holds the cluster secret.
func (n *Node) RecoveryKey() []byte { return auth.RecoveryKey(n.secret) }

// SetSetting changes a setting on every node. A nil value puts the default back.
func (n *Node) SetSetting(ctx context.Context, name string, value *string) error {
	if err := settings.Check(name, value); err != nil {
		return err
	}
	return n.Change(ctx, &pb.Command{Op: &pb.Command_SetSetting{SetSetting: &pb.SetSetting{Name: name, Value: value}}})
}
