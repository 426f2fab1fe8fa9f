package raftlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/raft"
)

const sumSize = 8

var errChecksum = errors.New("a checksum does not match")

// checked adds checksums to a log that has none, so that a damaged entry is never applied or sent on.
type checked struct{ disk }

func sumOf(log *raft.Log) []byte {
	hash := xxhash.New()
	_, _ = fmt.Fprintf(hash, "%d %d %d ", log.Index, log.Term, log.Type)
	_, _ = hash.Write(log.Data)
	return hash.Sum(nil)
}

func (c checked) StoreLog(log *raft.Log) error { return c.StoreLogs([]*raft.Log{log}) }

func (c checked) StoreLogs(logs []*raft.Log) error {
	summed := make([]*raft.Log, len(logs))
	for i, log := range logs {
		summed[i] = &raft.Log{Index: log.Index, Term: log.Term, Type: log.Type, Data: log.Data, Extensions: sumOf(log)}
	}
	return c.disk.StoreLogs(summed)
}

func (c checked) GetLog(index uint64, log *raft.Log) error {
	if err := c.disk.GetLog(index, log); err != nil {
		return err
	}
	if log.Index != index || !bytes.Equal(log.Extensions, sumOf(log)) {
		return fmt.Errorf("entry %d: %w", index, errChecksum)
	}
	log.Extensions = nil
	return nil
}

func (c checked) Set(name, value []byte) error {
	return c.disk.Set(name, binary.BigEndian.AppendUint64(bytes.Clone(value), xxhash.Sum64(value)))
}

func (c checked) Get(name []byte) ([]byte, error) {
	value, err := c.disk.Get(name)
	if err != nil {
		return nil, err
	}
	end := len(value) - sumSize
	if end < 0 || binary.BigEndian.Uint64(value[end:]) != xxhash.Sum64(value[:end]) {
		return nil, fmt.Errorf("%s: %w", name, errChecksum)
	}
	return value[:end], nil
}

// readAll meets any damage now, rather than in the middle of an election.
func (c checked) readAll() error {
	first, err1 := c.FirstIndex()
	last, err2 := c.LastIndex()
	err := errors.Join(err1, err2)
	for index := max(first, 1); index <= last && err == nil; index++ {
		err = c.GetLog(index, &raft.Log{})
	}
	for _, name := range []string{CurrentTerm, voteCandidate} {
		if _, failure := c.Get([]byte(name)); errors.Is(failure, errChecksum) {
			return failure
		}
	}
	return err
}
