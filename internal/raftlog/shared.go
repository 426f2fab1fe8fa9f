// Package raftlog keeps the Raft logs and votes of a node's groups on disk.
//
// Invariants: an append returns only once it is synced; a log has no gaps; a
// vote's term and candidate are written together.
package raftlog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/hashicorp/raft"

	"hopring/internal/pb"
	"hopring/internal/storage"
	"hopring/ring"
)

// Store is one group's log and votes.
type Store interface {
	raft.LogStore
	raft.StableStore
	// Being monotonic makes Raft wipe the log when it installs a snapshot.
	// Otherwise a conflicting tail survives, and the installs never end.
	raft.MonotonicLogStore
}

// Shared holds the logs of all shards in one database, so that one sync serves them all.
type Shared struct{ appender }

// OpenShared opens the shards' log in dir.
func OpenShared(dir string, env storage.Env) (*Shared, error) {
	opts := &pebble.Options{
		MemTableSize:          8 << 20,
		FlushDelayDeleteRange: time.Minute,
		// Entries are cut soon after they are flushed, so merging their files early is wasted.
		L0CompactionThreshold: 8,
		L0StopWritesThreshold: 64,
	}
	opts.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	// With each shard's entries in files of their own, no two files overlap, so they are moved down and never rewritten.
	opts.Experimental.SpanPolicyFunc = func(start []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
		if len(start) > 1 && start[1] == 'e' {
			end = []byte{start[0], 'f'}
		} else if start[0] < math.MaxUint8 {
			end = []byte{start[0] + 1}
		}
		return pebble.SpanPolicy{}, end, nil
	}
	db, err := storage.Open(dir, env, opts)
	if err != nil {
		return nil, err
	}
	return &Shared{appender{db: db}}, nil
}

// Close closes the database. The stores must not be used afterwards.
func (s *Shared) Close() error { return s.db.Close() }

// Shard returns one shard's part. Only one may be in use for a shard at a time.
func (s *Shared) Shard(shard ring.Group) (Store, error) {
	l := &shardLog{appender: &s.appender, shard: byte(shard)}
	iter, err := s.db.NewIter(&pebble.IterOptions{LowerBound: l.entryKey(0), UpperBound: l.stableKey(nil)})
	if err != nil {
		return nil, err
	}
	if iter.First() {
		l.first = binary.BigEndian.Uint64(iter.Key()[2:])
	}
	if iter.Last() {
		l.last = binary.BigEndian.Uint64(iter.Key()[2:])
	}
	return withWholeVotes(l), iter.Close()
}

type shardLog struct {
	*appender
	shard byte

	mu sync.Mutex
	// first and last are zero when the log is empty.
	first, last uint64
}

func (l *shardLog) entryKey(index uint64) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 10), l.shard, 'e'), index)
}

func (l *shardLog) stableKey(name []byte) []byte { return append([]byte{l.shard, 's'}, name...) }

func (l *shardLog) FirstIndex() (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.first, nil
}

func (l *shardLog) LastIndex() (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last, nil
}

func (l *shardLog) GetLog(index uint64, log *raft.Log) error {
	value, closer, err := l.db.Get(l.entryKey(index))
	if errors.Is(err, pebble.ErrNotFound) {
		return raft.ErrLogNotFound // Raft compares with ==.
	}
	if err != nil {
		return err
	}
	defer closer.Close()
	var e pb.LogEntry
	if err := e.UnmarshalVT(value); err != nil {
		return fmt.Errorf("log entry %d of shard %d: %w", index, l.shard, err)
	}
	*log = raft.Log{Index: index, Term: e.Term, Type: raft.LogType(e.Type), Data: e.Data}
	return nil
}

func (l *shardLog) StoreLog(log *raft.Log) error { return l.StoreLogs([]*raft.Log{log}) }

func (l *shardLog) StoreLogs(logs []*raft.Log) error {
	err := l.append(func(batch *pebble.Batch) (err error) {
		for _, log := range logs {
			err = cmp.Or(err, storage.Put(batch, l.entryKey(log.Index), &pb.LogEntry{Term: log.Term, Type: uint32(log.Type), Data: log.Data}))
		}
		return err
	})
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.first == 0 {
		l.first = logs[0].Index
	}
	l.last = logs[len(logs)-1].Index
	return nil
}

// DeleteRange cuts off the head of the log, its tail, or all of it.
func (l *shardLog) DeleteRange(from, to uint64) error {
	first, _ := l.FirstIndex()
	last, _ := l.LastIndex()
	span := pebble.KeyRange{Start: l.entryKey(from), End: l.entryKey(to + 1)}
	if from <= first {
		span.Start = l.entryKey(0)
	}
	if err := l.remove(span, to < last); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case from <= l.first && to >= l.last:
		l.first, l.last = 0, 0
	case from <= l.first:
		l.first = max(l.first, to+1)
	default:
		l.last = min(l.last, from-1)
	}
	return nil
}

func (l *shardLog) remove(span pebble.KeyRange, isHead bool) error {
	// A tombstone would leave the files on disk until it is merged with them, which for a log's head may be never.
	if isHead {
		return l.db.Excise(context.Background(), span)
	}
	batch := l.db.NewBatch()
	defer batch.Close()
	return errors.Join(batch.DeleteRange(span.Start, span.End, nil), l.db.Commit(batch, pebble.Sync))
}

func (l *shardLog) Set(name, value []byte) error {
	batch := l.db.NewBatch()
	defer batch.Close()
	return errors.Join(batch.Set(l.stableKey(name), value, nil), l.db.Commit(batch, pebble.Sync))
}

func (l *shardLog) Get(name []byte) ([]byte, error) {
	value, closer, err := l.db.Get(l.stableKey(name))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, errNotFound
	}
	if err != nil {
		return nil, err
	}
	defer closer.Close()
	return bytes.Clone(value), nil
}
