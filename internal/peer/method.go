package peer

import (
	"context"
	"fmt"

	"hopring/internal/pb"
)

// The calls that nodes make of each other. Their numbers are part of the protocol.
var (
	Raft   = Method[pb.RaftMessage, pb.RaftMessage, *pb.RaftMessage, *pb.RaftMessage]{8}
	Leader = Method[pb.LeaderRequest, pb.LeaderReply, *pb.LeaderRequest, *pb.LeaderReply]{9}
	Lookup = Method[pb.LookupRequest, pb.LookupReply, *pb.LookupRequest, *pb.LookupReply]{10}
	Report = Method[pb.Empty, pb.Report, *pb.Empty, *pb.Report]{11}
	Await  = Method[pb.AwaitRequest, pb.Empty, *pb.AwaitRequest, *pb.Empty]{12}
	Scan   = Method[pb.ScanRequest, pb.ScanReply, *pb.ScanRequest, *pb.ScanReply]{13}
	Stats  = Method[pb.StatsRequest, pb.StatsReply, *pb.StatsRequest, *pb.StatsReply]{14}
	Hot    = Method[pb.Empty, pb.Hot, *pb.Empty, *pb.Hot]{15}
	Try    = Method[pb.TryRequest, pb.Answer, *pb.TryRequest, *pb.Answer]{16}
	Digest = Method[pb.DigestRequest, pb.DigestReply, *pb.DigestRequest, *pb.DigestReply]{17}
)

type pointer[T any] interface {
	*T
	Message
}

// Method is one kind of call, from a request Q to a response R.
type Method[Q, R any, PQ pointer[Q], PR pointer[R]] struct{ number byte }

type handler struct {
	newRequest func() Message
	typed      func(ctx context.Context, from string, request Message) (Message, error)
}

// Serve makes n answer the method with h. ctx ends when the caller's connection does.
func (m Method[Q, R, PQ, PR]) Serve(n *Network, h func(ctx context.Context, from string, request PQ) (PR, error)) {
	n.handlers[m.number].Store(&handler{
		newRequest: func() Message { return PQ(new(Q)) },
		typed: func(ctx context.Context, from string, request Message) (Message, error) {
			typed, _ := request.(PQ)
			return h(ctx, from, typed)
		},
	})
}

// Call asks a node, which may be this one. It fails at once if the node is out of reach.
func (m Method[Q, R, PQ, PR]) Call(ctx context.Context, n *Network, node string, request PQ) (PR, error) {
	if node == n.cfg.Node {
		return m.callSelf(ctx, n, request)
	}
	s := n.session(node)
	if s == nil {
		return nil, ErrUnreachable
	}
	response := PR(new(R))
	if err := s.call(ctx, m.number, request, response); err != nil {
		return nil, err
	}
	return response, nil
}

func (m Method[Q, R, PQ, PR]) callSelf(ctx context.Context, n *Network, request PQ) (PR, error) {
	h := n.handlers[m.number].Load()
	if h == nil {
		return nil, ErrUnreachable
	}
	response, err := h.typed(ctx, n.cfg.Node, request)
	typed, _ := response.(PR)
	return typed, err
}

func (n *Network) handle(ctx context.Context, from string, number byte, body []byte) (Message, error) {
	h := n.handlers[number].Load()
	if h == nil {
		return nil, fmt.Errorf("this node does not answer call %d yet", number)
	}
	request := h.newRequest()
	if err := request.UnmarshalVT(body); err != nil {
		return nil, err
	}
	return h.typed(ctx, from, request)
}
