package enrol

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"hopring/internal/auth"
	"hopring/internal/pb"
	"hopring/internal/peer"
)

// meetingLimit leaves time for a join to wait out an election.
const meetingLimit = 10 * time.Second

func (e *Enroller) introduction() *pb.Introduction {
	e.mu.Lock()
	defer e.mu.Unlock()
	id := e.cfg.Dir.Identity()
	in := &pb.Introduction{
		Member: e.cfg.Member, Cluster: id.Cluster, Founding: id.Founding,
		Expect: uint32(e.cfg.Expect), Shards: uint32(e.cfg.Shards), Addresses: slices.Collect(maps.Keys(e.heard)),
	}
	if in.Founding == nil {
		in.Founding = e.proposing
	}
	if e.cfg.AdminKey != "" {
		hash := auth.HashKey(e.cfg.AdminKey)
		in.AdminKeyHash = hash[:]
	}
	return in
}

// meet makes a request of the node at an address, and returns that node's introduction.
func (e *Enroller) meet(ctx context.Context, address string, request *pb.Meeting) (*pb.Introduction, error) {
	conn, err := e.cfg.Network.Dial(ctx, address, "", peer.Introduction)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Abort)()
	stream, reply := conn.WithStall(meetingLimit), &pb.Meeting{}
	request.Introduction = e.introduction()
	if err := peer.Send(stream, request); err != nil {
		return nil, err
	}
	switch err := peer.Receive(stream, reply); {
	case err != nil:
		return nil, err
	case reply.Final:
		return nil, Refusal(reply.Refusal)
	case reply.Refusal != "":
		return nil, errors.New(reply.Refusal)
	}
	return reply.Introduction, nil
}

func (e *Enroller) serve(ctx context.Context, conn *peer.Conn) {
	stream, request := conn.WithStall(meetingLimit), &pb.Meeting{}
	if peer.Receive(stream, request) != nil || request.Introduction.GetMember() == nil {
		return
	}
	var err error
	switch from := request.Introduction; {
	case request.Propose:
		err = e.accept(from.Founding, request.AdminKey)
	case request.Join:
		err = e.admit(ctx, from.Member)
	default:
		e.hear(from)
	}
	reply := &pb.Meeting{Introduction: e.introduction()}
	if err != nil {
		reply.Refusal, reply.Final = err.Error(), errors.As(err, new(Refusal))
	}
	_ = peer.Send(stream, reply) // The other node asks again.
}

// hear remembers an empty node, so that founders need not all name each other.
func (e *Enroller) hear(from *pb.Introduction) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if from.Cluster == "" && e.cfg.Dir.Identity().Cluster == "" {
		e.heard[from.Member.Address] = true
	}
}

func (e *Enroller) admit(ctx context.Context, m *pb.Member) error {
	conn, err := e.cfg.Network.Dial(ctx, m.Address, m.Id, peer.Introduction)
	if err == nil {
		_ = conn.Close()
		if conn.Peer.Node != m.Id {
			err = errors.New("another node answers there")
		}
	}
	if err != nil {
		return fmt.Errorf("the cluster cannot reach this node at %s (%w); open that port, or set --advertise to an address that it can reach", m.Address, err)
	}
	return e.cfg.Admit(ctx, m)
}
