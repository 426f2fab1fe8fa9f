package group

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"hopring/internal/clock"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/ring"
)

const (
	// maxAppend bounds one message, so that other groups' heartbeats never wait long behind it.
	maxAppend = 1 << 20
	// retryEvery paces calls to a node that is connected but has not started its replica.
	retryEvery = 50 * time.Millisecond
)

// transport sends one Raft's messages over the node's shared connections.
type transport struct {
	group   *Group
	raft    *instance
	network *peer.Network
	inbox   chan raft.RPC
	// started is closed once raft can be used; Raft may call before NewRaft has returned.
	started chan struct{}

	ctx    context.Context
	cancel context.CancelFunc

	// beats holds when the last heartbeat left for each follower.
	beats sync.Map

	mu        sync.Mutex
	followers map[string]follower
}

// follower is what a leader knows of another replica. Raft keeps its own account private.
type follower struct {
	term, match uint64
	// current is when it last had all that was committed.
	current time.Time
	// spare means that the last entries that it took had a majority without it.
	spare bool
}

var (
	_ raft.Transport = (*transport)(nil)
	// Without this, Raft quietly does without pre-votes.
	_ raft.WithPreVote = (*transport)(nil)
)

func newTransport(g *Group, r *instance) *transport {
	t := &transport{
		group: g, raft: r, network: g.host.network,
		inbox: make(chan raft.RPC), started: make(chan struct{}), followers: map[string]follower{},
	}
	t.ctx, t.cancel = context.WithCancel(g.ctx)
	return t
}

func (t *transport) Consumer() <-chan raft.RPC     { return t.inbox }
func (t *transport) LocalAddr() raft.ServerAddress { return raft.ServerAddress(t.network.Self()) }

func (*transport) EncodePeer(_ raft.ServerID, a raft.ServerAddress) []byte { return []byte(a) }
func (*transport) DecodePeer(b []byte) raft.ServerAddress                  { return raft.ServerAddress(b) }

// SetHeartbeatHandler does nothing. The handler changes the term outside Raft's main loop, and logs can then diverge.
func (*transport) SetHeartbeatHandler(func(raft.RPC)) {}

// AppendEntriesPipeline refuses, because Raft's pipeline can deadlock.
func (*transport) AppendEntriesPipeline(raft.ServerID, raft.ServerAddress) (raft.AppendPipeline, error) {
	return nil, raft.ErrPipelineReplicationNotSupported
}

func (t *transport) call(id raft.ServerID, m *pb.RaftMessage) (*pb.RaftMessage, error) {
	m.Group = t.group.id
	return peer.Raft.Call(t.ctx, t.network, string(id), m)
}

func (t *transport) AppendEntries(id raft.ServerID, _ raft.ServerAddress, req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse) error {
	<-t.started
	heartbeat := req.PrevLogEntry == 0 && len(req.Entries) == 0
	if heartbeat {
		t.holdHeartbeat(id)
	}
	t.rest(id, req, false)
	m := &pb.RaftMessage{Term: req.Term, LogIndex: req.PrevLogEntry, LogTerm: req.PrevLogTerm}
	for rest := req.Entries; ; {
		m.Entries, rest = takeEntries(rest)
		last := m.LogIndex + uint64(len(m.Entries))
		// A follower commits up to its own last entry, which past these may be a stale one.
		m.Commit = min(req.LeaderCommitIndex, last)
		reply, err := t.call(id, m)
		// Each failure would double Raft's pause, to ten seconds, so an append is held instead.
		for err != nil && !heartbeat && t.awaitFollower(id, req.Term) {
			reply, err = t.call(id, m)
		}
		if err != nil {
			return err
		}
		*resp = raft.AppendEntriesResponse{Term: reply.Term, LastLog: reply.LogIndex, Success: reply.Ok, NoRetryBackoff: reply.NoBackoff}
		if !reply.Ok {
			return nil
		}
		if heartbeat {
			t.progress(string(id), req.Term, func(match uint64) uint64 { return min(match, reply.LogIndex) }, t.raft.CommitIndex())
		} else {
			t.matched(string(id), req.Term, last, req.LeaderCommitIndex)
			t.raft.log.awaitSynced(last)
		}
		if len(rest) == 0 {
			t.rest(id, req, true)
			return nil
		}
		m.LogIndex, m.LogTerm = last, m.Entries[len(m.Entries)-1].Term
	}
}

// takeEntries splits off as many entries as fit one message, and at least one.
func takeEntries(logs []*raft.Log) (taken []*pb.LogEntry, rest []*raft.Log) {
	size := 0
	for i, log := range logs {
		if size += len(log.Data); size > maxAppend && i > 0 {
			return taken, logs[i:]
		}
		taken = append(taken, &pb.LogEntry{Term: log.Term, Type: uint32(log.Type), Data: log.Data})
	}
	return taken, nil
}

// awaitFollower waits until a node is worth another try, or reports that this leader has no more use for it.
func (t *transport) awaitFollower(id raft.ServerID, term uint64) bool {
	for clock.Sleep(t.ctx, retryEvery) && t.leads(id, term) {
		ctx, cancel := context.WithTimeout(t.ctx, timeout/2)
		err := t.network.Await(ctx, string(id))
		cancel()
		if err == nil {
			return true
		}
	}
	return false
}

func (t *transport) leads(id raft.ServerID, term uint64) bool {
	return t.raft.State() == raft.Leader && t.raft.CurrentTerm() == term &&
		ring.Holds(replicasOf(t.raft.GetConfiguration().Configuration()), string(id))
}

// matched notes that a follower has the log up to index, when commit was committed.
func (t *transport) matched(id string, term, index, commit uint64) {
	t.progress(id, term, func(uint64) uint64 { return index }, commit)
}

func (t *transport) progress(id string, term uint64, update func(match uint64) uint64, commit uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.followers[id]
	if f.term != term {
		f = follower{term: term}
	}
	match := update(f.match)
	if match > f.match {
		f.spare = t.hasMajority(id, term, match)
	}
	if f.match = match; f.match > 0 && f.match >= commit {
		f.current = time.Now()
	}
	t.followers[id] = f
}

func (t *transport) RequestVote(id raft.ServerID, _ raft.ServerAddress, req *raft.RequestVoteRequest, resp *raft.RequestVoteResponse) error {
	reply, err := t.canvass(id, &pb.RaftMessage{
		Kind: pb.RaftMessage_VOTE, Term: req.Term, LogIndex: req.LastLogIndex, LogTerm: req.LastLogTerm, Transfer: req.LeadershipTransfer,
	})
	resp.Term, resp.Granted = reply.GetTerm(), reply.GetOk()
	return err
}

func (t *transport) RequestPreVote(id raft.ServerID, _ raft.ServerAddress, req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse) error {
	reply, err := t.canvass(id, &pb.RaftMessage{Kind: pb.RaftMessage_PRE_VOTE, Term: req.Term, LogIndex: req.LastLogIndex, LogTerm: req.LastLogTerm})
	resp.Term, resp.Granted = reply.GetTerm(), reply.GetOk()
	return err
}

// canvass repeats a request for a vote while the voter is still connecting, which would otherwise cost a whole election.
func (t *transport) canvass(id raft.ServerID, m *pb.RaftMessage) (*pb.RaftMessage, error) {
	<-t.started
	reply, err := t.call(id, m)
	for end := time.Now().Add(timeout); err != nil && time.Now().Before(end); {
		if !clock.Sleep(t.ctx, retryEvery) || t.raft.State() != raft.Candidate {
			break
		}
		reply, err = t.call(id, m)
	}
	return reply, err
}

func (t *transport) TimeoutNow(id raft.ServerID, _ raft.ServerAddress, _ *raft.TimeoutNowRequest, _ *raft.TimeoutNowResponse) error {
	reply, err := t.call(id, &pb.RaftMessage{Kind: pb.RaftMessage_TIMEOUT_NOW, Term: t.raft.CurrentTerm()})
	if err == nil && !reply.Ok {
		return errors.New("the node will not lead")
	}
	return err
}
