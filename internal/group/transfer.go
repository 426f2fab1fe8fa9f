package group

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/hashicorp/raft"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/internal/peer"
)

// stall is how long a snapshot's connection may stand still.
const stall = 30 * time.Second

// InstallSnapshot streams the state to a follower over a connection of its own.
func (t *transport) InstallSnapshot(id raft.ServerID, _ raft.ServerAddress, req *raft.InstallSnapshotRequest, resp *raft.InstallSnapshotResponse, data io.Reader) error {
	<-t.started
	snapshot, ok := data.(outgoing)
	if !ok {
		return errors.New("not a snapshot of the live state")
	}
	// Raft opened the snapshot before it knew whether the follower is there. If
	// it is not, hold on until it is, and have Raft open a fresh one.
	if _, err := t.call(id, &pb.RaftMessage{Kind: pb.RaftMessage_TERM}); err != nil {
		_ = snapshot.Close()
		t.awaitFollower(id, req.Term)
		return err
	}
	g := t.group
	g.sending.Add(1)
	defer func() {
		g.sent.Set()
		g.sending.Add(-1)
	}()
	offer := &pb.RaftMessage{
		Group: g.id, Kind: pb.RaftMessage_SNAPSHOT, Term: req.Term, LogIndex: req.LastLogIndex, LogTerm: req.LastLogTerm,
		Configuration: req.Configuration, ConfigurationIndex: req.ConfigurationIndex,
	}
	select {
	case g.host.transfers <- struct{}{}:
		defer func() { <-g.host.transfers }()
	case <-t.ctx.Done():
		return t.ctx.Err()
	}
	reply, err := t.stream(string(id), offer, snapshot.Snapshot)
	if err != nil {
		return err
	}
	if resp.Term, resp.Success = reply.Term, reply.Ok; reply.Ok {
		t.matched(string(id), req.Term, req.LastLogIndex, t.raft.CommitIndex())
	}
	return nil
}

// stream offers a snapshot, sends it if the follower has need of it, and returns the follower's answer.
func (t *transport) stream(node string, offer *pb.RaftMessage, snapshot *fsm.Snapshot) (*pb.RaftMessage, error) {
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	raw, err := t.network.Stream(ctx, node, peer.Snapshot)
	if err != nil {
		return nil, err
	}
	conn, reply := raw.WithStall(stall), &pb.RaftMessage{}
	if err := peer.Send(conn, offer); err != nil {
		return nil, err
	}
	if err := peer.Receive(conn, reply); err != nil || !reply.Transfer {
		return reply, err
	}
	if err := snapshot.Stream(conn); err != nil {
		return nil, err
	}
	reply.Reset()
	return reply, peer.Receive(conn, reply)
}

func (h *Host) receiveSnapshot(ctx context.Context, raw *peer.Conn) {
	conn, offer := raw.WithStall(stall), &pb.RaftMessage{}
	if peer.Receive(conn, offer) != nil {
		return
	}
	g := h.Group(offer.Group)
	if g == nil {
		return
	}
	defer context.AfterFunc(g.ctx, raw.Abort)()
	reply, err := g.install(ctx, raw.Peer.Node, offer, conn)
	if err == nil {
		err = peer.Send(conn, reply)
	}
	if err != nil && g.ctx.Err() == nil && !errors.Is(err, ErrDiskFull) {
		g.log.Warn("a copy from the leader was cut short; it will be sent again", "error", err)
	}
}

// install takes in the data before Raft hears of the snapshot, so that its main loop goes on answering heartbeats.
func (g *Group) install(ctx context.Context, from string, offer *pb.RaftMessage, conn io.ReadWriter) (*pb.RaftMessage, error) {
	g.installing.Lock()
	defer g.installing.Unlock()
	if err := g.ctx.Err(); err != nil {
		return nil, err
	}
	if g.short() {
		return nil, ErrDiskFull
	}
	if term := g.Term(); offer.Term < term {
		return &pb.RaftMessage{Term: term}, nil
	}
	// Raft checks no index, so a delayed snapshot would roll this replica back.
	if offer.LogIndex <= g.Applied().Index {
		return &pb.RaftMessage{Term: offer.Term, Ok: true}, nil
	}
	if err := peer.Send(conn, &pb.RaftMessage{Transfer: true}); err != nil {
		return nil, err
	}
	g.log.Debug("receiving a copy from the leader")
	staged, err := g.machine.Stage(conn)
	if err != nil {
		return nil, err
	}
	defer staged.Discard()
	g.staged.Store(&incoming{staged, offer.LogIndex, offer.LogTerm})
	defer g.staged.Store(nil)
	return g.deliver(ctx, raft.RPC{Reader: strings.NewReader(""), Command: &raft.InstallSnapshotRequest{
		RPCHeader: headerFrom(from), SnapshotVersion: raft.SnapshotVersionMax, Term: offer.Term,
		LastLogIndex: offer.LogIndex, LastLogTerm: offer.LogTerm,
		Configuration: offer.Configuration, ConfigurationIndex: offer.ConfigurationIndex,
	}})
}
