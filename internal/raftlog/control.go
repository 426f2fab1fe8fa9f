package raftlog

import (
	"errors"
	"fmt"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"hopring/internal/storage"
)

// Control is the control group's log. It has a file to itself, so that a
// change of members never waits behind a flood of links.
type Control struct {
	Store
	bolt *raftboltdb.BoltStore
}

// OpenControl opens the control group's log in the file at path.
func OpenControl(path string, fatal func(error)) (_ *Control, err error) {
	// Bolt trusts its pages, so a damaged one shows as a panic or a wild read of the mapped file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = storage.Damaged(path, fmt.Errorf("%v", cause))
		}
	}()
	bolt, err := raftboltdb.New(raftboltdb.Options{
		Path: path,
		// Without a timeout, a file that is locked is waited on for ever.
		BoltOptions:             &bbolt.Options{Timeout: time.Second},
		MsgpackUseNewTimeFormat: true,
	})
	if errors.As(err, new(syscall.Errno)) || errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("open %s: %w", path, err)
	} else if err != nil {
		return nil, storage.Damaged(path, err)
	}
	log := checked{bolt}
	if err := log.readAll(); err != nil {
		return nil, errors.Join(storage.Damaged(path, err), bolt.Close())
	}
	return &Control{withWholeVotes(strict{log, path, fatal}), bolt}, nil
}

// Close closes the file.
func (c *Control) Close() error { return c.bolt.Close() }

// strict makes a fault of the disk fatal. Raft would go on after some, and leave a gap in the log.
type strict struct {
	disk
	path  string
	fatal func(error)
}

// guard runs f, which may meet a damaged page that opening did not read.
func (s strict) guard(f func() error) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			s.fatal(storage.Damaged(s.path, fmt.Errorf("%v", cause)))
		}
	}()
	err := f()
	switch {
	case errors.Is(err, errChecksum):
		s.fatal(storage.Damaged(s.path, err))
	// A read that races with Close is no fault of the disk.
	case err != nil && !errors.Is(err, raft.ErrLogNotFound) && !errors.Is(err, bolterrors.ErrDatabaseNotOpen):
		s.fatal(fmt.Errorf("storage in %s failed: %w", s.path, err))
	}
	return err
}

func (s strict) StoreLog(log *raft.Log) error { return s.StoreLogs([]*raft.Log{log}) }

func (s strict) StoreLogs(logs []*raft.Log) error {
	return s.guard(func() error { return s.disk.StoreLogs(logs) })
}

func (s strict) DeleteRange(from, to uint64) error {
	return s.guard(func() error { return s.disk.DeleteRange(from, to) })
}

func (s strict) Set(name, value []byte) error {
	return s.guard(func() error { return s.disk.Set(name, value) })
}

func (s strict) GetLog(index uint64, log *raft.Log) error {
	return s.guard(func() error { return s.disk.GetLog(index, log) })
}
