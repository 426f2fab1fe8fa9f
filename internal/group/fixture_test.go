package group

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"hopring/fsm"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/raftlog"
	"hopring/internal/storage"
	"hopring/ring"
	"hopring/test/rig"
)

// replica is one node's part in a test group, on real sockets.
type replica struct {
	*Group
	name    string
	address string
	fs      vfs.FS
	shard   *fsm.Shard
	// filter, if set, sees each Raft message first, and refuses it by returning an error.
	filter atomic.Pointer[func(from string, m *pb.RaftMessage) error]
	stop   func()
}

type noWatcher struct{}

func (noWatcher) LinksChanged([]byte)      {}
func (noWatcher) ShardReplaced(ring.Group) {}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testTuning takes away the timer that would hide a missing remedy.
var testTuning = tuning{commitTimeout: time.Hour, trimEntries: 1 << 40, trimBytes: 1 << 40, minTrailing: 4, stuckAfter: timeout / 2}

func openReplica(t *testing.T, name string, fs vfs.FS, members *pb.Replicas) *replica {
	log, fatal := slog.New(slog.DiscardHandler), func(err error) { panic(err) }
	env := storage.Env{FS: fs, Log: log, Fatal: fatal}
	store, err := fsm.Open("state", env)
	check(t, err)
	shared, err := raftlog.OpenShared("log", env)
	check(t, err)
	entries, err := shared.Shard(0)
	check(t, err)
	r := &replica{name: name, fs: fs}
	r.shard, err = store.Shard(0, noWatcher{})
	if check(t, err); members != nil {
		check(t, r.shard.Found(&pb.Founding{Cluster: &pb.Cluster{Placement: &pb.Placement{Shards: []*pb.Replicas{members}}}}))
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	r.address = listener.Addr().String()
	network, err := peer.New(listener, peer.Config{
		Node: name, Advertise: r.address, Secret: "secret", Log: log, Lost: func(string) {}, IsRemoved: func(string) bool { return false },
	})
	check(t, err)
	network.SetCluster("test")
	host := NewHost(network, log, fatal)
	host.tuning = testTuning
	peer.Raft.Serve(network, func(ctx context.Context, from string, m *pb.RaftMessage) (*pb.RaftMessage, error) {
		if filter := r.filter.Load(); filter != nil {
			if err := (*filter)(from, m); err != nil {
				return nil, err
			}
		}
		return host.receive(ctx, from, m)
	})
	r.Group, err = host.Open(&r.shard.Machine, entries)
	check(t, err)
	r.stop = sync.OnceFunc(func() {
		host.Close()
		check(t, errors.Join(network.Close(), shared.Close(), store.Close()))
	})
	t.Cleanup(r.stop)
	return r
}

func connect(replicas ...*replica) {
	for _, a := range replicas {
		for _, b := range replicas {
			a.host.network.Want(b.name, b.address)
		}
	}
}

// startGroup returns a group of voters and then readers, with its leader first.
func startGroup(t *testing.T, voters, readers int) []*replica {
	t.Parallel()
	members := &pb.Replicas{}
	for i := range voters + readers {
		if name := fmt.Sprint("n", i); i < voters {
			members.Voters = append(members.Voters, name)
		} else {
			members.Readers = append(members.Readers, name)
		}
	}
	var all []*replica
	for _, name := range ring.Holders(members) {
		all = append(all, openReplica(t, name, vfs.NewCrashableMem(), members))
	}
	connect(all...)
	all[0].Campaign()
	leader := slices.Index(all, awaitLeader(t, all...))
	all[0], all[leader] = all[leader], all[0]
	return all
}

func awaitLeader(t *testing.T, among ...*replica) (leader *replica) {
	t.Helper()
	rig.Eventually(t, "one leads", func() error {
		for _, leader = range among {
			if _, err := leader.ReadIndex(t.Context(), Witness{}); err == nil {
				return nil
			}
		}
		return errors.New("none does")
	})
	return leader
}

var lastSequence atomic.Uint64

// batch returns a batch that makes a link of some size.
func batch(size int) []byte {
	code := fmt.Sprint(lastSequence.Add(1))
	encoded, _ := (&pb.Batch{Sender: code, Commands: []*pb.Command{{Op: &pb.Command_CreateLink{
		CreateLink: &pb.CreateLink{Key: link.Key("", code), Link: &pb.Link{Code: code, Url: string(make([]byte, size))}},
	}}}}).MarshalVT()
	return encoded
}

// write commits n batches, and returns the index of the last.
func (r *replica) write(t *testing.T, n int) (index uint64) {
	t.Helper()
	for range n {
		answer, err := r.Propose(t.Context(), batch(0), false)
		check(t, err)
		index = answer.Index
	}
	return index
}

func (r *replica) await(t *testing.T, index uint64) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	if r.Await(ctx, index) != nil {
		t.Fatalf("%s is stuck at %d of %d", r.name, r.Applied().Index, index)
	}
}

// cutLog leaves the replica only the last few entries of its log.
func (r *replica) cutLog(t *testing.T) {
	t.Helper()
	check(t, r.cut(testTuning.minTrailing))
}

var errCut = errors.New("cut off")

func (r *replica) see(filter func(from string, m *pb.RaftMessage) error) { r.filter.Store(&filter) }

// cut drops the messages between one replica and some others, until heal is called.
func cut(one *replica, others ...*replica) (heal func()) {
	for _, other := range others {
		other.see(func(from string, _ *pb.RaftMessage) error { return errIf(from == one.name) })
	}
	one.see(func(from string, _ *pb.RaftMessage) error {
		return errIf(slices.ContainsFunc(others, func(r *replica) bool { return r.name == from }))
	})
	return func() {
		for _, r := range append(slices.Clone(others), one) {
			r.filter.Store(nil)
		}
	}
}

func errIf(drop bool) error {
	if drop {
		return errCut
	}
	return nil
}
