package group

import (
	"bytes"
	"context"
	"errors"

	"io"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/ring"
	"hopring/test/rig"
)

func TestFollowersLearnOfTheLastCommit(t *testing.T) {
	g := startGroup(t, 3, 1)
	index := g[0].write(t, 1)
	for _, r := range g {
		r.await(t, index)
	}
	// A read must not send them waiting for the entry that told them.
	time.Sleep(4 * quiet)
	if got, err := g[0].ReadIndex(t.Context(), Witness{}); got != index || err != nil {
		t.Errorf("the read index is %d, %v; want %d", got, err, index)
	}
}

func TestAReadNeedsVoters(t *testing.T) {
	g := startGroup(t, 3, 1)
	leader, reader := g[0], g[3]
	index := leader.write(t, 1)
	if got, err := leader.ReadIndex(t.Context(), Witness{}); err != nil || got < index {
		t.Fatalf("got %d, %v; want at least %d", got, err, index)
	}
	// Its lease has not run out, and the reader still answers it.
	cut(leader, g[1], g[2])
	for _, witness := range []Witness{{}, {reader.name, reader.Term()}, {g[1].name, leader.Term() + 1}} {
		if _, err := leader.ReadIndex(t.Context(), witness); !errors.Is(err, ErrNotLeader) {
			t.Errorf("with the witness %v: %v", witness, err)
		}
	}
}

func TestADeposedLeaderCannotRead(t *testing.T) {
	g := startGroup(t, 3, 0)
	g[1].await(t, g[0].write(t, 1))
	// The others elect a leader at once, and the old one hears nothing of it.
	g[0].see(func(string, *pb.RaftMessage) error { return errCut })
	for _, r := range g[1:] {
		r.see(func(from string, m *pb.RaftMessage) error {
			return errIf(from == g[0].name && m.Kind != pb.RaftMessage_TERM)
		})
	}
	_, err := g[1].deliver(t.Context(), raft.RPC{Command: &raft.TimeoutNowRequest{RPCHeader: headerFrom(g[0].name)}})
	check(t, err)
	awaitLeader(t, g[1:]...).write(t, 1)
	if index, err := g[0].ReadIndex(t.Context(), Witness{}); err == nil {
		t.Errorf("it read at %d", index)
	}
}

func TestANewLeadersReadIndexCanBeReached(t *testing.T) {
	g := startGroup(t, 3, 0)
	written := g[0].write(t, 1)
	check(t, g[0].handOver(t.Context(), g[1].name))
	index, err := g[1].ReadIndex(t.Context(), Witness{})
	if check(t, err); index < written {
		t.Errorf("it reads at %d, before the write at %d", index, written)
	}
	g[1].await(t, index)
}

func TestAppendsAreHeldForAFollowerThatIsAway(t *testing.T) {
	g := startGroup(t, 3, 0)
	heal := cut(g[2], g[0], g[1])
	var index uint64
	for range 5 {
		answer, err := g[0].Propose(t.Context(), batch(maxAppend/2), false)
		check(t, err)
		index = answer.Index
	}
	// Longer than an election timeout, so this also shows that pre-votes keep it from raising the term.
	term := g[0].Term()
	rig.Eventually(t, "it stands for election", func() error { return errIf(g[2].raft().State() != raft.Candidate) })
	heal()
	// Nothing more is written, so only an append that was held can bring it these.
	if g[2].await(t, index); g[0].Term() != term {
		t.Errorf("the term went from %d to %d", term, g[0].Term())
	}
}

func TestASnapshotReplacesAConflictingLog(t *testing.T) {
	g := startGroup(t, 3, 0)
	old := g[0]
	old.write(t, 3)
	heal := cut(old, g[1], g[2])
	for range 3 {
		go func() { _, _ = old.Propose(t.Context(), batch(0), false) }() // These can never commit.
	}
	leader := awaitLeader(t, g[1:]...)
	index := leader.write(t, 20)
	for _, r := range g[1:] {
		r.await(t, index)
		r.cutLog(t)
	}
	heal()
	old.await(t, index)
	old.await(t, leader.write(t, 3))
	if first, _ := old.store.FirstIndex(); first <= index {
		t.Errorf("its old log is still there, from %d", first)
	}
	if got, want := old.Applied().Links, leader.Applied().Links; got != want || got != 26 {
		t.Errorf("it has %d links and the leader %d", got, want)
	}
}

func TestADelayedSnapshotIsNotInstalled(t *testing.T) {
	g := startGroup(t, 3, 0)
	snapshot, err := g[0].machine.Snapshot()
	check(t, err)
	defer snapshot.Close()
	var rows bytes.Buffer
	check(t, snapshot.Stream(&rows))
	index := g[0].write(t, 5)
	g[1].await(t, index)
	offer := &pb.RaftMessage{
		Term: g[0].Term(), LogIndex: snapshot.Applied.Index, LogTerm: snapshot.Applied.Term,
		Configuration: raft.EncodeConfiguration(configurationOf(snapshot.Applied.Members)),
	}
	reply, err := g[1].install(t.Context(), g[0].name, offer, struct {
		io.Reader
		io.Writer
	}{&rows, io.Discard})
	if err != nil || !reply.Ok || g[1].Applied().Index < index {
		t.Errorf("got %v, %v, and it is at %d of %d", reply, err, g[1].Applied().Index, index)
	}
}

func TestAnAppendMayStartBeforeTheLog(t *testing.T) {
	g := startGroup(t, 1, 0)
	follower := openReplica(t, "new", vfs.NewCrashableMem(), nil)
	connect(g[0], follower)
	index := g[0].write(t, 5)
	check(t, g[0].Take(t.Context(), ring.Step{Action: ring.AddReader, Node: "new"}, g[0].Applied().MembersIndex))
	follower.await(t, g[0].write(t, 1))
	// It came by snapshot, so its log lacks this entry, which it has applied.
	reply, err := follower.receive(t.Context(), g[0].name, &pb.RaftMessage{Term: g[0].Term(), LogIndex: index, LogTerm: g[0].Term()})
	if err != nil || !reply.Ok {
		t.Errorf("got %v, %v", reply, err)
	}
	if g[0].Take(t.Context(), ring.Step{Action: ring.Promote, Node: "new"}, 1) == nil {
		t.Error("a change that was based on old members was made")
	}
}

func TestTheLogIsCutOnlyUpToWhatIsDurable(t *testing.T) {
	r := startGroup(t, 1, 0)[0]
	r.write(t, 30)
	r.cutLog(t)
	r.write(t, 2)
	revived := openReplica(t, r.name, r.fs.(*vfs.MemFS).CrashClone(vfs.CrashCloneCfg{}), nil)
	revived.Campaign()
	index, err := awaitLeader(t, revived).ReadIndex(t.Context(), Witness{})
	check(t, err)
	if revived.await(t, index); revived.Applied().Links != 32 {
		t.Errorf("after power loss it has %d of 32 links", revived.Applied().Links)
	}
}

func TestALogThatTheStateLeftBehindIsWiped(t *testing.T) {
	r := startGroup(t, 1, 0)[0]
	index := r.write(t, 3)
	r.Close()
	// As after a crash between installing a snapshot and wiping the log.
	r.machine.Apply([]fsm.Entry{{Index: index + 50, Term: 7}})
	var err error
	r.Group, err = r.host.Open(r.machine, r.store)
	check(t, err)
	r.Campaign()
	if got := awaitLeader(t, r).write(t, 1); got <= index+50 || r.Term() <= 7 {
		t.Errorf("it wrote at %d in term %d", got, r.Term())
	}
	if first, _ := r.store.FirstIndex(); first <= index {
		t.Errorf("the log starts at %d, so it has a gap", first)
	}
}

func TestAStuckTransferRestartsRaft(t *testing.T) {
	r := startGroup(t, 1, 0)[0]
	// The race that leaves the flag set cannot be forced, so the flag is set directly.
	flag := reflect.ValueOf(r.raft().Raft).Elem().FieldByName("leaderState").FieldByName("leadershipTransferInProgress")
	atomic.StoreInt32((*int32)(flag.Addr().UnsafePointer()), 1)
	if _, err := r.Propose(t.Context(), batch(0), false); !errors.Is(err, ErrNotLeader) {
		t.Fatalf("got %v", err)
	}
	rig.Eventually(t, "it takes writes again", func() error {
		_, err := r.Propose(t.Context(), batch(0), false)
		return err
	})
}

func TestAFutureThatNeverResolvesIsNotWaitedOn(t *testing.T) {
	r := startGroup(t, 1, 0)[0]
	never := func() raft.Future { <-t.Context().Done(); return r.raft().Barrier(0) }
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := r.raft().wait(ctx, never); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past its deadline: %v", err)
	}
	r.stop()
	if err := r.raft().wait(t.Context(), never); !errors.Is(err, raft.ErrRaftShutdown) {
		t.Errorf("after a shutdown: %v", err)
	}
}

func TestSuspicionHurriesOnlyARealElection(t *testing.T) {
	g := startGroup(t, 3, 0)
	term := g[0].Term()
	// One follower has lost the leader, and the other has not.
	g[1].await(t, g[0].write(t, 1))
	if g[1].backed(&pb.RaftMessage{Kind: pb.RaftMessage_ORPHANED, Term: term, LogIndex: 1 << 40, LogTerm: term, Transfer: true}) {
		t.Fatal("a false alarm would start an election")
	}
	// Left to themselves they would now wait for an hour.
	for _, r := range g[1:] {
		c := r.raft().ReloadableConfig()
		c.HeartbeatTimeout, c.ElectionTimeout = time.Hour, time.Hour
		check(t, r.raft().ReloadConfig(c))
	}
	time.Sleep(2 * timeout) // for the timers that were set before
	// The one that a tie would go to is behind.
	ahead, behind := g[1], g[2]
	if ahead.name < behind.name {
		ahead, behind = behind, ahead
	}
	behind.see(func(from string, _ *pb.RaftMessage) error { return errIf(from == g[0].name) })
	g[0].write(t, 1)
	g[0].stop()
	for _, r := range g[1:] {
		rig.Eventually(t, "it has lost the leader", func() error { return errIf(!r.orphaned()) })
		r.host.Suspect(g[0].name)
	}
	if leader := awaitLeader(t, g[1:]...); leader != ahead || leader.Term() != term+1 {
		t.Errorf("%s leads in term %d after %d", leader.name, leader.Term(), term)
	}
}

func TestASpareFollowerTakesOverFromOneThatStalls(t *testing.T) {
	g := startGroup(t, 3, 0)
	for range 4 {
		var spare, needed *replica
		rig.Eventually(t, "one follower is spare", func() error {
			if g[0].write(t, 1); g[0].follower(g[1].name).spare {
				spare, needed = g[1], g[2]
			} else {
				spare, needed = g[2], g[1]
			}
			return errIf(!g[0].follower(spare.name).spare)
		})
		heal := cut(needed, g[0])
		index := g[0].write(t, 3)
		if spare.await(t, index); g[0].follower(spare.name).spare {
			t.Fatal("every write still waits for the tick")
		}
		heal()
		needed.await(t, index)
	}
}

func TestAVoteIsAskedForAgain(t *testing.T) {
	g := startGroup(t, 2, 0)
	var asked atomic.Int32
	g[0].see(func(_ string, m *pb.RaftMessage) error {
		return errIf(m.Kind == pb.RaftMessage_VOTE && asked.Add(1) == 1)
	})
	g[1].see(func(_ string, m *pb.RaftMessage) error {
		return errIf(m.Kind == pb.RaftMessage_APPEND && asked.Load() == 1)
	})
	term := g[0].Term()
	g[1].await(t, g[0].write(t, 1))
	if err := g[0].handOver(t.Context(), g[1].name); err != nil || g[1].Term() != term+1 || asked.Load() != 2 {
		t.Errorf("%v; term %d after %d, and asked %d times", err, g[1].Term(), term, asked.Load())
	}
}

func TestLeadershipIsNotTakenByWhoeverIsTold(t *testing.T) {
	g := startGroup(t, 2, 1)
	g[1].host.retiring.Store(true)
	for _, r := range g[1:] {
		r.await(t, g[0].write(t, 1))
		if g[0].handOver(t.Context(), r.name) == nil || r.Leading() {
			t.Errorf("%s took over", r.name)
		}
	}
}

func TestTheTransportDeclinesRaftsShortcuts(t *testing.T) {
	g := startGroup(t, 2, 0)
	transport := g[1].raft().transport
	if _, err := transport.AppendEntriesPipeline("", ""); !errors.Is(err, raft.ErrPipelineReplicationNotSupported) {
		t.Errorf("pipelining: %v", err)
	}
	var shortcuts, heartbeats atomic.Int32
	transport.SetHeartbeatHandler(func(raft.RPC) { shortcuts.Add(1) })
	g[1].see(func(_ string, m *pb.RaftMessage) error {
		if m.Kind == pb.RaftMessage_APPEND && m.LogIndex == 0 {
			heartbeats.Add(1)
		}
		return nil
	})
	rig.Eventually(t, "heartbeats arrive", func() error { return errIf(heartbeats.Load() < 2) })
	if shortcuts.Load() > 0 {
		t.Error("a heartbeat went past Raft's main loop")
	}
}

func TestClosingAGroupSparesTheNetwork(t *testing.T) {
	g := startGroup(t, 3, 0)
	g[2].Close()
	index := g[0].write(t, 2)
	var err error
	g[2].Group, err = g[2].host.Open(g[2].machine, g[2].store)
	check(t, err)
	g[2].await(t, index)
}

func TestAnEmptyReplicaDoesNotVote(t *testing.T) {
	t.Parallel()
	// As after a drop: a node that has been away may still count on its vote.
	empty := openReplica(t, "dropped", vfs.NewCrashableMem(), nil)
	for _, kind := range []pb.RaftMessage_Kind{pb.RaftMessage_PRE_VOTE, pb.RaftMessage_VOTE} {
		if reply, err := empty.receive(t.Context(), "stale", &pb.RaftMessage{Kind: kind, Term: 9, LogIndex: 5, LogTerm: 2}); err != nil || reply.Ok {
			t.Errorf("%v: got %v, %v", kind, reply, err)
		}
	}
}

func TestAVoterThatMissedAChangeOfMembersStillVotes(t *testing.T) {
	g := startGroup(t, 3, 1)
	leader, replaced, absent, newcomer := g[0], g[1], g[2], g[3]
	absent.see(func(string, *pb.RaftMessage) error { return errCut })
	for _, step := range []ring.Step{{Action: ring.Promote, Node: newcomer.name}, {Action: ring.Remove, Node: replaced.name}} {
		check(t, leader.Take(t.Context(), step, leader.Applied().MembersIndex))
	}
	newcomer.await(t, leader.write(t, 1))
	leader.stop()
	replaced.stop()
	absent.filter.Store(nil)
	absent.await(t, awaitLeader(t, newcomer, absent).write(t, 1))
}

func TestANewLeaderAnnouncesWhatTheOldOneCommitted(t *testing.T) {
	g := startGroup(t, 3, 0)
	g[0].write(t, 1)
	time.Sleep(4 * quiet) // for the announcement of that one
	answer, err := g[0].commit(t.Context(), batch(0))
	check(t, err)
	check(t, g[0].handOver(t.Context(), g[1].name))
	g[2].await(t, answer.Index)
}
