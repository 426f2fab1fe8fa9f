package group

import (
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"hopring/internal/raftlog"
	"hopring/ring"
)

// overlapped lets a leader send its commands while it syncs them, so that a write waits for one sync and not two in a row.
// Raft counts the leader's copy at once, so the transport keeps each follower's answer from Raft until that copy is real.
// Every other use of the log waits too, so nothing else can tell.
type overlapped struct {
	raftlog.Store
	group   *Group
	pending atomic.Pointer[pendingSync]
}

type pendingSync struct {
	first uint64
	done  chan struct{}
}

// awaitSynced returns once the log is on disk up to index.
func (o *overlapped) awaitSynced(index uint64) {
	if p := o.pending.Load(); p != nil && p.first <= index {
		<-p.done
	}
}

func (o *overlapped) settled() raftlog.Store {
	o.awaitSynced(math.MaxUint64)
	return o.Store
}

func (o *overlapped) StoreLogs(logs []*raft.Log) error {
	g, store := o.group, o.settled()
	// A lone voter commits on its own word, as a leader may after a change of members.
	if slices.ContainsFunc(logs, func(l *raft.Log) bool { return l.Type != raft.LogCommand }) || !g.Leading() || len(g.members().Voters) < 2 {
		return store.StoreLogs(logs)
	}
	p := &pendingSync{logs[0].Index, make(chan struct{})}
	o.pending.Store(p)
	go func() {
		if err := store.StoreLogs(logs); err != nil {
			g.host.fatal(fmt.Errorf("%s cannot write its log: %w", ring.Name(g.id), err))
		}
		close(p.done)
	}()
	return nil
}

func (o *overlapped) GetLog(index uint64, log *raft.Log) error {
	o.awaitSynced(index)
	return o.Store.GetLog(index, log)
}

func (o *overlapped) StoreLog(log *raft.Log) error      { return o.StoreLogs([]*raft.Log{log}) }
func (o *overlapped) FirstIndex() (uint64, error)       { return o.settled().FirstIndex() }
func (o *overlapped) LastIndex() (uint64, error)        { return o.settled().LastIndex() }
func (o *overlapped) DeleteRange(from, to uint64) error { return o.settled().DeleteRange(from, to) }

// SetUint64 is how Raft enters a new term, which a leader does before it takes or answers for another's entries.
func (o *overlapped) SetUint64(name []byte, n uint64) error { return o.settled().SetUint64(name, n) }
