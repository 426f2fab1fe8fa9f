package fsm

import (
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/pb"
	"hopring/ring"
)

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
