// Package fsm holds the two state machines, control and shard, and the database that they share.
//
// Invariants: the same log gives the same state on every replica, so nothing
// here reads a clock, draws a random number or, in a shard, looks at control
// state; data and its applied index are written together; a batch takes effect once.
package fsm

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"

	"hopring/internal/clock"
	"hopring/internal/storage"
	"hopring/ring"
)

// Format is the newest form of commands and records that this version knows.
const Format = 1

// syncEvery bounds what a node that restarts alone has lost of its state. The log still has it.
const syncEvery = 200 * time.Millisecond

// A row's key is its group, its kind, and then what the kind says.
const (
	rowApplied = 'a' // nothing: pb.Applied
	rowSender  = 's' // sender: pb.Sender

	rowLinks   = 'l' // link key: pb.Bucket
	rowErased  = 'x' // link key: nothing; some link under it has been deleted
	rowClicks  = 'c' // link key, 0, nonce: the total as a varint, then pb.Tally
	rowSeries  = 't' // link key, 0, nonce: pb.Series
	rowDay     = 'd' // link key, 0, nonce, day: pb.Day
	rowSummary = 'o' // owner, 0, day: pb.Summary of clicks
	rowCreated = 'n' // owner, 0, day: pb.Summary of new links
	rowClaim   = 'r' // claim: position
	rowIndex   = 'i' // term, position: nothing
	rowChange  = 'h' // link key, 0, nonce, revision modulo link.KeptChanges: pb.Change

	rowCluster = 'C' // nothing: pb.Cluster
	rowUser    = 'U' // case-folded alias: pb.User
	rowKey     = 'K' // alias, 0, hash: pb.Key
	rowDomain  = 'D' // name: pb.Domain
	rowBlocked = 'B' // host: nothing
	rowVanity  = 'V' // nothing: pb.Vanity
	rowFile    = 'F' // digest: pb.VanityFile
)

func rowKeyOf[T string | []byte](g ring.Group, kind byte, rest T) []byte {
	key := binary.BigEndian.AppendUint16(make([]byte, 0, 3+len(rest)+5), uint16(g))
	return append(append(key, kind), rest...)
}

// rowPrefix is the length of a key's group and kind.
const rowPrefix = 3

func spanOf(g ring.Group) pebble.KeyRange {
	return pebble.KeyRange{Start: rowKeyOf(g, 0, ""), End: rowKeyOf(g+1, 0, "")}
}

func kindBounds(g ring.Group, kind byte) *pebble.IterOptions {
	return &pebble.IterOptions{LowerBound: rowKeyOf(g, kind, ""), UpperBound: rowKeyOf(g, kind+1, "")}
}

// linksApart ends a file where a shard's links begin and end. Otherwise each flush of clicks would be one more file for a lookup to try.
func linksApart(start []byte) (policy pebble.SpanPolicy, end []byte, _ error) {
	if len(start) < rowPrefix || ring.Group(binary.BigEndian.Uint16(start)) >= ring.Control {
		return policy, nil, nil
	}
	switch g, kind := ring.Group(binary.BigEndian.Uint16(start)), start[rowPrefix-1]; {
	case kind < rowLinks:
		return policy, rowKeyOf(g, rowLinks, ""), nil
	case kind == rowLinks:
		return policy, rowKeyOf(g, rowLinks+1, ""), nil
	default:
		return policy, rowKeyOf(g+1, rowLinks, ""), nil
	}
}

// Store is the state of all groups on one node.
type Store struct {
	db       *storage.DB
	opts     *pebble.Options
	env      storage.Env
	incoming string
	staged   atomic.Uint64

	unsynced atomic.Bool
	ctx      context.Context
	cancel   context.CancelFunc
	workers  sync.WaitGroup
}

// Open opens the state in dir.
func Open(dir string, env storage.Env) (*Store, error) {
	if env.FS == nil {
		env.FS = vfs.Default
	}
	s := &Store{env: env, incoming: env.FS.PathJoin(dir, "incoming"), opts: &pebble.Options{
		// The memtables, two or three, come out of the cache. The rest has room for the indexes and filters of ten million links.
		CacheSize:    96 << 20,
		MemTableSize: 16 << 20,
		// Each merge out of the first level rewrites all of the next, since keys are spread evenly. Waiting for more halves the work.
		L0CompactionThreshold: 16,
		LBaseMaxBytes:         256 << 20,
		FlushDelayDeleteRange: 10 * time.Second,
		L0StopWritesThreshold: 64,
	}}
	s.opts.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	// A lookup that gets as far as the last level nearly always finds its row there.
	s.opts.Levels[len(s.opts.Levels)-1].FilterPolicy = pebble.NoFilterPolicy
	s.opts.Experimental.SpanPolicyFunc = linksApart
	s.opts.TargetFileSizes[0] = 8 << 20
	var err error
	if s.db, err = storage.Open(dir, env, s.opts); err != nil {
		return nil, err
	}
	if err = env.FS.RemoveAll(s.incoming); err == nil {
		err = env.FS.MkdirAll(s.incoming, 0o700)
	}
	if err != nil {
		_ = s.db.Close()
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.workers.Go(s.syncInBackground)
	return s, nil
}

// Close syncs and closes the database. Its machines must not be used afterwards.
func (s *Store) Close() error {
	s.cancel()
	s.workers.Wait()
	return s.db.Close()
}

// Sync makes all that has been applied durable.
func (s *Store) Sync() error { return s.db.Sync() }

func (s *Store) syncInBackground() {
	for clock.Tick(s.ctx, syncEvery) {
		if !s.unsynced.Swap(false) {
			continue
		}
		if err := s.Sync(); err != nil {
			s.env.Fatal(fmt.Errorf("sync the state: %w", err))
		}
	}
}
