package group

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/raft"

	"hopring/internal/pb"
)

func (g *Group) receive(ctx context.Context, from string, m *pb.RaftMessage) (*pb.RaftMessage, error) {
	header := headerFrom(from)
	if m.Kind == pb.RaftMessage_VOTE || m.Kind == pb.RaftMessage_PRE_VOTE {
		// A replica that was dropped has forgotten what it acknowledged, and Raft would have it vote for anyone.
		if g.Applied().Index == 0 {
			return &pb.RaftMessage{Term: g.Term()}, nil
		}
		// Raft refuses a candidate that it does not know as a voter, so a replica that missed a change of
		// members could block every election. It uses ID for that test alone, and records the vote under Addr.
		if voters := g.members().Voters; !slices.Contains(voters, from) {
			header.ID = []byte(voters[0])
		}
	}
	var command any
	switch m.Kind {
	case pb.RaftMessage_TERM:
		return &pb.RaftMessage{Term: g.Term()}, nil
	case pb.RaftMessage_ORPHANED:
		return &pb.RaftMessage{Ok: g.backs(from, m)}, nil
	case pb.RaftMessage_APPEND:
		if g.short() && slices.ContainsFunc(m.Entries, isBatch) {
			return nil, ErrDiskFull
		}
		command = g.appendRequest(header, m)
	case pb.RaftMessage_VOTE:
		command = &raft.RequestVoteRequest{
			RPCHeader: header, Term: m.Term, LastLogIndex: m.LogIndex, LastLogTerm: m.LogTerm, LeadershipTransfer: m.Transfer,
		}
	case pb.RaftMessage_PRE_VOTE:
		command = &raft.RequestPreVoteRequest{RPCHeader: header, Term: m.Term, LastLogIndex: m.LogIndex, LastLogTerm: m.LogTerm}
	case pb.RaftMessage_TIMEOUT_NOW:
		// Raft obeys this whoever sends it, however late, and even without a vote.
		if m.Term != g.Term() || !g.mayLead() {
			return &pb.RaftMessage{}, nil
		}
		command = &raft.TimeoutNowRequest{RPCHeader: header}
	default:
		return nil, fmt.Errorf("unknown Raft message %v", m.Kind)
	}
	reply, err := g.deliver(ctx, raft.RPC{Command: command})
	if m.Kind == pb.RaftMessage_APPEND && m.LogIndex > 0 && err == nil && reply.Term == m.Term {
		g.mismatched.Store(!reply.Ok)
	}
	return reply, err
}

func isBatch(e *pb.LogEntry) bool { return raft.LogType(e.Type) == raft.LogCommand && len(e.Data) > 0 }

func headerFrom(node string) raft.RPCHeader {
	id := []byte(node)
	return raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: id, Addr: id}
}

func (g *Group) appendRequest(header raft.RPCHeader, m *pb.RaftMessage) *raft.AppendEntriesRequest {
	req := &raft.AppendEntriesRequest{RPCHeader: header, Term: m.Term, PrevLogEntry: m.LogIndex, PrevLogTerm: m.LogTerm, LeaderCommitIndex: g.commitToShow(m)}
	// What is applied here is committed, so it matches any leader's log. It
	// may also be gone from ours, and Raft would take that for a mismatch.
	applied := g.Applied().Index
	if m.LogIndex <= applied {
		req.PrevLogEntry, req.PrevLogTerm = 0, 0
	}
	logs := make([]raft.Log, len(m.Entries))
	for i, e := range m.Entries {
		logs[i] = raft.Log{Index: m.LogIndex + 1 + uint64(i), Term: e.Term, Type: raft.LogType(e.Type), Data: e.Data}
		if logs[i].Index > applied {
			req.Entries = append(req.Entries, &logs[i])
		}
	}
	return req
}

// deliver hands a request to Raft's main loop and returns its reply.
func (g *Group) deliver(ctx context.Context, rpc raft.RPC) (*pb.RaftMessage, error) {
	t, responses := g.raft().transport, make(chan raft.RPCResponse, 1)
	rpc.RespChan = responses
	select {
	case t.inbox <- rpc:
	case <-t.ctx.Done():
		return nil, errNotHere
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// The main loop answers whatever it has taken.
	response := <-responses
	if response.Error != nil {
		return nil, response.Error
	}
	switch r := response.Response.(type) {
	case *raft.AppendEntriesResponse:
		return &pb.RaftMessage{Term: r.Term, LogIndex: r.LastLog, Ok: r.Success, NoBackoff: r.NoRetryBackoff}, nil
	case *raft.RequestVoteResponse:
		return &pb.RaftMessage{Term: r.Term, Ok: r.Granted}, nil
	case *raft.RequestPreVoteResponse:
		return &pb.RaftMessage{Term: r.Term, Ok: r.Granted}, nil
	case *raft.InstallSnapshotResponse:
		return &pb.RaftMessage{Term: r.Term, Ok: r.Success}, nil
	}
	return &pb.RaftMessage{Ok: true}, nil
}
