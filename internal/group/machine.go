package group

import (
	"errors"
	"io"

	"github.com/hashicorp/raft"

	"hopring/fsm"
	"hopring/internal/pb"
)

// machine is the group's state machine as Raft sees it.
type machine struct{ *Group }

var _ raft.BatchingFSM = machine{}

func (m machine) Apply(log *raft.Log) any { return m.ApplyBatch([]*raft.Log{log})[0] }

func (m machine) ApplyBatch(logs []*raft.Log) []any {
	entries := make([]fsm.Entry, len(logs))
	for i, log := range logs {
		entries[i] = fsm.Entry{Index: log.Index, Term: log.Term}
		if log.Type == raft.LogConfiguration {
			entries[i].Members = replicasOf(raft.DecodeConfiguration(log.Data))
		} else {
			entries[i].Batch = log.Data
		}
		m.appliedBytes.Add(int64(len(log.Data)))
	}
	answers := make([]any, len(logs))
	for i, answer := range m.machine.Apply(entries) {
		answers[i] = answer
	}
	return answers
}

// Snapshot returns a marker: the state is on disk already.
func (m machine) Snapshot() (raft.FSMSnapshot, error) { return marker{m.machine}, nil }

// Restore installs what receiveSnapshot has staged.
func (m machine) Restore(io.ReadCloser) error {
	in := m.staged.Load()
	if in == nil {
		return errors.New("no snapshot has been received")
	}
	// Entries may have been applied while the snapshot waited its turn.
	if in.index <= m.machine.Applied().Index {
		return errors.New("the snapshot is older than the state")
	}
	if err := in.Install(); err != nil {
		return err
	}
	m.log.Debug("installed a copy from the leader", "index", in.index)
	return nil
}

type marker struct{ machine *fsm.Machine }

// Persist syncs the state, because Raft cuts the log as soon as it returns.
func (m marker) Persist(raft.SnapshotSink) error { return m.machine.Sync() }
func (marker) Release()                          {}

func replicasOf(c raft.Configuration) *pb.Replicas {
	r := &pb.Replicas{}
	for _, s := range c.Servers {
		if s.Suffrage == raft.Voter {
			r.Voters = append(r.Voters, string(s.ID))
		} else {
			r.Readers = append(r.Readers, string(s.ID))
		}
	}
	return r
}

// configurationOf gives each node its ID for an address: the network knows where it is now.
func configurationOf(r *pb.Replicas) raft.Configuration {
	var c raft.Configuration
	add := func(ids []string, suffrage raft.ServerSuffrage) {
		for _, id := range ids {
			c.Servers = append(c.Servers, raft.Server{Suffrage: suffrage, ID: raft.ServerID(id), Address: raft.ServerAddress(id)})
		}
	}
	add(r.GetVoters(), raft.Voter)
	add(r.GetReaders(), raft.Nonvoter)
	return c
}
