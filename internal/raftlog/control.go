package raftlog

import (
	"errors"
	"fmt"
	"runtime/debug"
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
func OpenControl(path string, fatal func(error)) (c *Control, err error) {
	err = catchDamage(func() error {
		// The data folder's own lock keeps other nodes out, and without a timeout a file that is locked is waited on for ever.
		bolt, err := raftboltdb.New(raftboltdb.Options{Path: path, BoltOptions: &bbolt.Options{Timeout: time.Second}, MsgpackUseNewTimeFormat: true})
		if err != nil {
			return err
		}
		log := checked{bolt}
		if err := log.readAll(); err != nil {
			return errors.Join(err, bolt.Close())
		}
		c = &Control{withWholeVotes(strict{log, path, fatal}), bolt}
		return nil
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s is locked by another program", path)
	case err != nil:
		return nil, storage.CannotOpen(path, err)
	}
	return c, nil
}

var errBadPage = errors.New("a page makes no sense")

// catchDamage runs f. Bolt trusts its pages, so a damaged one shows as a panic or a wild read of the mapped file.
func catchDamage(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errBadPage, cause)
		}
	}()
	return f()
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
	err := catchDamage(f)
	switch {
	case errors.Is(err, errChecksum), errors.Is(err, errBadPage):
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
