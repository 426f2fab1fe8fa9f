package fsm

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/pb"
	"hopring/ring"
)

var errNewer = errors.New("it was written by a newer version of Hopring; upgrade this node")

// rules is what differs between the two kinds of machine.
type rules interface {
	// run carries out one command, or returns nil if it is unknown.
	run(t *txn, command *pb.Command) *pb.Result
	// changed is called after t has been committed, or with nil after the whole state was replaced, and before index is made known.
	changed(t *txn, index uint64) error
}

// Machine is what both kinds of state machine share. Only one goroutine at a time may change it.
type Machine struct {
	store   *Store
	group   ring.Group
	rules   rules
	applied atomic.Pointer[pb.Applied]
	// filter is nil until links are written, so a node that only redirects never pays for it.
	filter *filter
	// senders and summed are rows that nearly every transaction reads, as they are stored.
	senders map[string]*pb.Sender
	summed  map[summaryID]*pb.Summary

	mu sync.Mutex
	// advanced, if anyone waits, is closed by the next change.
	advanced chan struct{}
	digests  []*digest
}

func (m *Machine) open(s *Store, g ring.Group, r rules) error {
	m.store, m.group, m.rules = s, g, r
	return m.reload()
}

func (m *Machine) read() *rows { return &rows{from: m.store.db, group: m.group} }

// reload follows a change of the whole state.
func (m *Machine) reload() error {
	m.dropFilter()
	m.senders, m.summed = map[string]*pb.Sender{}, nil
	applied, r := &pb.Applied{}, m.read()
	r.get(rowApplied, nil, applied)
	if r.fail(m.rules.changed(nil, applied.Index)); r.err == nil {
		m.advance(applied)
	}
	return r.err
}

func (m *Machine) advance(applied *pb.Applied) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.applied.Store(applied)
	if m.advanced != nil {
		close(m.advanced)
		m.advanced = nil
	}
}

// Group returns the group that the machine belongs to.
func (m *Machine) Group() ring.Group { return m.group }

// Applied returns how far the machine has come. An index of zero means that it has no state.
func (m *Machine) Applied() *pb.Applied { return m.applied.Load() }

// Sync makes all that has been applied durable.
func (m *Machine) Sync() error { return m.store.Sync() }

// Await returns once index has been applied, or with ctx's error.
func (m *Machine) Await(ctx context.Context, index uint64) error {
	for m.Applied().Index < index {
		m.mu.Lock()
		if m.advanced == nil {
			m.advanced = make(chan struct{})
		}
		advanced, reached := m.advanced, m.Applied().Index >= index
		m.mu.Unlock()
		if reached {
			break
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Found gives an empty machine the state that every founder starts from, as
// if it were log entry 1. No log has that entry, so every later replica
// starts from a snapshot and never sees the group's early history.
func (m *Machine) Found(f *pb.Founding) error {
	t := m.store.begin(m.group)
	if m.group == ring.Control {
		foundControl(t, f)
	}
	placed := ring.Of(f.Cluster.Placement, m.group)
	members := &pb.Replicas{Voters: placed.Voters, Readers: placed.Readers}
	t.put(rowApplied, nil, &pb.Applied{Index: 1, Term: 1, Members: members, MembersIndex: 1, Changed: 1})
	if err := t.commit(pebble.Sync); err != nil {
		return err
	}
	return m.reload()
}

// Drop deletes the whole state.
func (m *Machine) Drop() error {
	// Readers check the index again after reading, so it must fall first.
	m.advance(&pb.Applied{})
	if err := m.store.db.Excise(context.Background(), spanOf(m.group)); err != nil {
		return err
	}
	return m.reload()
}
