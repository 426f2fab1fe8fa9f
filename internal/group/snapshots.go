package group

import (
	"errors"
	"io"
	"strings"

	"github.com/hashicorp/raft"

	"hopring/fsm"
	"hopring/internal/pb"
)

// Raft asks for a snapshot by name, and there are only these two.
const (
	liveSnapshot     = "live"
	incomingSnapshot = "incoming"
)

// snapshots stores nothing. The live state is the latest snapshot, so a crash
// can never leave Raft believing in one that the state does not have.
type snapshots struct{ *Group }

func metaOf(a *pb.Applied) *raft.SnapshotMeta {
	return &raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, ID: liveSnapshot, Index: a.Index, Term: a.Term,
		Configuration: configurationOf(a.Members), ConfigurationIndex: a.MembersIndex,
	}
}

func (s snapshots) List() ([]*raft.SnapshotMeta, error) {
	if applied := s.Applied(); applied.Index > 0 {
		return []*raft.SnapshotMeta{metaOf(applied)}, nil
	}
	return nil, nil
}

func (s snapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	if id == liveSnapshot {
		snapshot, err := s.machine.Snapshot()
		if err != nil {
			return nil, nil, err
		}
		return metaOf(snapshot.Applied), outgoing{snapshot}, nil
	}
	in := s.staged.Load()
	if in == nil {
		return nil, nil, errors.New("no snapshot has been received")
	}
	return &raft.SnapshotMeta{ID: id, Index: in.index, Term: in.term}, io.NopCloser(strings.NewReader("")), nil
}

func (snapshots) Create(raft.SnapshotVersion, uint64, uint64, raft.Configuration, uint64, raft.Transport) (raft.SnapshotSink, error) {
	return sink{io.Discard}, nil
}

type sink struct{ io.Writer }

func (sink) ID() string    { return incomingSnapshot }
func (sink) Close() error  { return nil }
func (sink) Cancel() error { return nil }

// outgoing carries a snapshot through Raft to the transport, which streams it.
// To Raft it is empty, which spares a pass over the data to learn its size.
type outgoing struct{ *fsm.Snapshot }

func (outgoing) Read([]byte) (int, error) { return 0, io.EOF }

// incoming is a snapshot that is on disk and waits for Raft to install it.
type incoming struct {
	*fsm.Staged
	index, term uint64
}
