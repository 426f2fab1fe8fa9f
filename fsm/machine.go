package fsm

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// Entry is a committed log entry: a change of members, a batch, or neither.
type Entry struct {
	Index, Term uint64
	Members     *pb.Replicas
	Batch       []byte
}

// Apply carries out entries, skipping any that it has had, and returns each batch's answer.
// A machine that cannot apply an entry must not go on, so a failure is fatal.
func (m *Machine) Apply(entries []Entry) []*pb.Answer {
	answers := make([]*pb.Answer, len(entries))
	for i := 0; i < len(entries); {
		i += m.applyTogether(entries[i:], answers[i:])
	}
	return answers
}

// applyTogether carries out entries in one transaction, which ends early at one that asks for a digest, and returns how many.
func (m *Machine) applyTogether(entries []Entry, answers []*pb.Answer) (count int) {
	before := m.Applied()
	applied := &pb.Applied{Index: before.Index, Term: before.Term, Members: before.Members, MembersIndex: before.MembersIndex, Changed: before.Changed}
	t := m.store.begin(m.group)
	t.filter, t.known = m.filter, m.summed
	for ; count < len(entries) && !t.digest; count++ {
		e := entries[count]
		if e.Index <= applied.Index || t.err != nil {
			continue
		}
		applied.Index, applied.Term = e.Index, e.Term
		if e.Members != nil {
			applied.Members, applied.MembersIndex, applied.Changed = e.Members, e.Index, e.Index
		}
		if len(e.Batch) > 0 {
			answers[count], applied.Changed = m.applyBatch(t, e), e.Index
		}
	}
	applied.Links = before.Links + uint64(t.links)
	t.put(rowApplied, nil, applied)
	err := t.commit(pebble.NoSync)
	if m.summed = t.summed; err == nil {
		err = m.rules.changed(t, applied.Index)
	}
	if err == nil && t.wroteLinks {
		err = m.tendFilter()
	}
	if err == nil && t.digest {
		err = m.startDigest()
	}
	if err != nil {
		m.store.env.Fatal(fmt.Errorf("%s cannot apply log entry %d: %w", ring.Name(m.group), applied.Index, err))
	}
	m.store.unsynced.Store(true)
	m.advance(applied)
	return count
}

func (m *Machine) applyBatch(t *txn, e Entry) *pb.Answer {
	var b pb.Batch
	if t.fail(b.UnmarshalVT(e.Batch)); b.Format > Format {
		t.fail(errNewer)
	}
	if t.err != nil {
		return nil
	}
	sender := m.senders[b.Sender]
	if sender == nil {
		sender = &pb.Sender{}
		t.get(rowSender, []byte(b.Sender), sender)
	}
	if b.Boot > sender.Boot {
		sender = &pb.Sender{Boot: b.Boot}
	}
	if b.Boot < sender.Boot || b.Sequence < sender.Floor {
		return &pb.Answer{Sequence: b.Sequence, Index: e.Index, Stale: true}
	}
	for _, earlier := range sender.Answers {
		if earlier.Sequence == b.Sequence {
			return earlier
		}
	}

	answer := &pb.Answer{Sequence: b.Sequence, Index: e.Index, Results: make([]*pb.Result, len(b.Commands))}
	for i, command := range b.Commands {
		if command.GetDigest() {
			answer.Results[i], t.digest = done, true
		} else if answer.Results[i] = m.rules.run(t, command); answer.Results[i] == nil {
			t.fail(errNewer)
			return nil
		}
	}
	sender.Floor = max(sender.Floor, b.Floor)
	sender.Answers = slices.DeleteFunc(sender.Answers, func(a *pb.Answer) bool { return a.Sequence < sender.Floor })
	sender.Answers = append(sender.Answers, answer)
	t.put(rowSender, []byte(b.Sender), sender)
	m.senders[b.Sender] = sender
	return answer
}

func outcome(o pb.Outcome) *pb.Result { return &pb.Result{Outcome: o} }

// done is shared, because most commands come to it and no result is ever changed.
var done = outcome(pb.Outcome_OUTCOME_DONE)
