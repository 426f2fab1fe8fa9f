package group

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"hopring/internal/pb"
)

// outage is a disk as a loss of power left it, and how many writes had been acknowledged by then.
type outage struct {
	fs       *vfs.MemFS
	promised uint64
}

// powerCuts keeps what would be left of a disk at each of its syncs.
type powerCuts struct {
	promised atomic.Uint64
	on       atomic.Bool

	mu      sync.Mutex
	outages []outage
}

func (p *powerCuts) watch(fs *vfs.MemFS) vfs.FS {
	random := rand.New(rand.NewPCG(1, 1))
	return errorfs.Wrap(fs, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if p.on.Load() && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSyncTo) {
			p.mu.Lock()
			defer p.mu.Unlock()
			// Of what was not synced, none may have reached the disk, or some, or all.
			for _, percent := range []int{0, 50, 100} {
				promised := p.promised.Load()
				p.outages = append(p.outages, outage{fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: random}), promised})
			}
		}
		return nil
	}))
}

func (p *powerCuts) all(t *testing.T) []outage {
	p.on.Store(false)
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.Logf("%d outages", len(p.outages)); len(p.outages) < 15 {
		t.Fatal("the syncs went unseen")
	}
	return p.outages
}

func (r *replica) digest(t *testing.T, index uint64) *pb.DigestReply {
	r.await(t, index)
	digest, err := r.shard.Digest(t.Context(), index)
	check(t, err)
	return digest
}

// With one voter, nothing but its own disk can bring a write back.
func TestPowerLossInAnAppendAnApplyOrATruncation(t *testing.T) {
	t.Parallel()
	var cuts powerCuts
	r := openReplica(t, "n0", cuts.watch(vfs.NewCrashableMem()), &pb.Replicas{Voters: []string{"n0"}})
	r.Campaign()
	awaitLeader(t, r)
	cuts.on.Store(true)
	for round := range 3 {
		for range 6 {
			r.write(t, 1)
			cuts.promised.Add(1)
		}
		if round == 0 {
			check(t, r.shard.Sync())
		} else {
			r.cutLog(t)
		}
	}
	r.write(t, 1)
	for i, o := range cuts.all(t) {
		revived := openReplica(t, "n0", o.fs, nil)
		revived.Campaign()
		awaitLeader(t, revived)
		listed, err := revived.shard.Scan(&pb.ScanRequest{Filter: &pb.Filter{}, Limit: 100})
		if links := revived.Applied().Links; err != nil || links < o.promised || links > o.promised+1 || len(listed.Links) != int(links) {
			t.Errorf("outage %d: %d links were acknowledged; it counts %d and lists %d: %v", i, o.promised, links, len(listed.Links), err)
		}
		revived.stop()
	}
}

func TestPowerLossInASnapshotInstall(t *testing.T) {
	t.Parallel()
	var cuts powerCuts
	members := &pb.Replicas{Voters: []string{"n0"}, Readers: []string{"n1"}}
	leader, disk := openReplica(t, "n0", vfs.NewMem(), members), cuts.watch(vfs.NewCrashableMem())
	follower := openReplica(t, "n1", disk, members)
	connect(leader, follower)
	leader.Campaign()
	awaitLeader(t, leader)
	// made holds the index at which each link was made.
	var made []uint64
	write := func(n int) uint64 {
		for range n {
			made = append(made, leader.write(t, 1))
		}
		return made[len(made)-1]
	}
	follower.await(t, write(5))
	follower.stop()
	// An append that is held for the follower can bring it some of the first round, but none of the second.
	for range 2 {
		write(15)
		leader.cutLog(t)
	}

	follower = openReplica(t, "n1", disk, nil)
	cuts.on.Store(true)
	connect(leader, follower)
	follower.await(t, leader.Applied().Index)
	follower.await(t, write(1))
	outages := cuts.all(t)
	follower.stop()

	seen := map[bool]bool{}
	for i, o := range outages {
		revived := openReplica(t, "n1", o.fs, nil)
		links := revived.Applied().Links
		listed, err := revived.shard.Scan(&pb.ScanRequest{Filter: &pb.Filter{}, Limit: 100})
		due, _ := slices.BinarySearch(made, revived.Applied().Index+1)
		if seen[links >= 35] = true; err != nil || int(links) != due || links > 20 && links < 35 || len(listed.Links) != int(links) {
			t.Errorf("outage %d left neither the old state nor the new: it counts %d links and lists %d: %v", i, links, len(listed.GetLinks()), err)
		}
		connect(leader, revived)
		revived.await(t, leader.write(t, 1))
		ask, _ := (&pb.Batch{Sender: fmt.Sprint("verify", i), Commands: []*pb.Command{{Op: &pb.Command_Digest{Digest: true}}}}).MarshalVT()
		answer, err := leader.Propose(t.Context(), ask, true)
		if check(t, err); !revived.digest(t, answer.Index).EqualVT(leader.digest(t, answer.Index)) {
			t.Errorf("outage %d: it caught up to another state than the leader's", i)
		}
		revived.stop()
	}
	if len(seen) != 2 {
		t.Errorf("the outages were not on both sides of the install: %v", seen)
	}
}

func TestALeaderSendsWhileItSyncsAndCommitsOnlyAfterwards(t *testing.T) {
	t.Parallel()
	var stalled sync.RWMutex
	slow := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && strings.HasPrefix(op.Path, "log") {
			stalled.RLock()
			defer stalled.RUnlock()
		}
		return nil
	}))
	members := &pb.Replicas{Voters: []string{"n0", "n1"}}
	leader, follower := openReplica(t, "n0", slow, members), openReplica(t, "n1", vfs.NewMem(), members)
	connect(leader, follower)
	leader.Campaign()
	if awaitLeader(t, leader, follower) == follower {
		check(t, follower.handOver(t.Context(), "n0"))
	}
	before := leader.write(t, 1)
	follower.await(t, before)
	// The entry that announced it must be on disk too, or the next would wait behind it.
	leader.await(t, before+1)

	stalled.Lock()
	resume := sync.OnceFunc(stalled.Unlock)
	defer resume()
	sent := make(chan struct{}, 1)
	follower.see(func(_ string, m *pb.RaftMessage) error {
		if slices.ContainsFunc(m.Entries, isBatch) {
			select {
			case sent <- struct{}{}:
			default:
			}
		}
		return nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-sent
		time.Sleep(timeout / 4) // for the follower's answer
		cancel()
	}()
	if _, err := leader.Propose(ctx, batch(0), false); !errors.Is(err, context.Canceled) {
		t.Fatalf("with only the follower's copy on disk, the write came to %v", err)
	}
	resume()
	if leader.write(t, 1); leader.Applied().Links != 3 {
		t.Errorf("it has %d of 3 links", leader.Applied().Links)
	}
}
