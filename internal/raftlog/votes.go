package raftlog

import (
	"encoding/binary"
	"errors"

	"github.com/hashicorp/raft"
)

// Raft matches this by its text.
var errNotFound = errors.New("not found")

// The names under which Raft writes a vote, in this order.
const (
	voteTerm      = "LastVoteTerm"
	voteCandidate = "LastVoteCand"
)

// CurrentTerm is the name under which Raft keeps its term.
const CurrentTerm = "CurrentTerm"

// disk is a log with room for a few named values.
type disk interface {
	raft.LogStore
	Set(name, value []byte) error
	Get(name []byte) ([]byte, error)
}

// wholeVotes stores a vote as one value. Raft writes it as two, and a crash
// between them would pair the new term with the old candidate.
type wholeVotes struct {
	disk
	// pendingTerm waits for its candidate. Only Raft's main loop votes.
	pendingTerm uint64
}

func withWholeVotes(d disk) Store { return &wholeVotes{disk: d} }

func (*wholeVotes) IsMonotonic() bool { return true }

func (s *wholeVotes) SetUint64(name []byte, n uint64) error {
	if string(name) == voteTerm {
		s.pendingTerm = n
		return nil
	}
	return s.disk.Set(name, binary.BigEndian.AppendUint64(nil, n))
}

func (s *wholeVotes) Set(name, value []byte) error {
	if string(name) == voteCandidate {
		value = append(binary.BigEndian.AppendUint64(nil, s.pendingTerm), value...)
	}
	return s.disk.Set(name, value)
}

func (s *wholeVotes) GetUint64(name []byte) (uint64, error) {
	if string(name) == voteTerm {
		name = []byte(voteCandidate)
	}
	value, err := s.disk.Get(name)
	if err != nil {
		return 0, err
	}
	return binary.BigEndian.Uint64(value), nil
}

func (s *wholeVotes) Get(name []byte) ([]byte, error) {
	value, err := s.disk.Get(name)
	if err == nil && string(name) == voteCandidate {
		value = value[8:]
	}
	return value, err
}
