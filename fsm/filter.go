package fsm

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/polite"
)

const (
	// minFilter is how many keys the smallest filter has room for.
	minFilter = 1 << 16
	// keysPerWord makes about one test in a hundred a false alarm when the filter is full.
	keysPerWord = 5
)

// filtered are the kinds of row that a create looks for and nearly never finds.
var filtered = [...]byte{rowLinks, rowClaim}

// filter knows which rows a shard certainly lacks, which spares most creates
// both their lookups. It is only a shortcut, and never changes a result.
type filter struct {
	// words is a Bloom filter that keeps each key in one word, so a test is one read of memory.
	words    []atomic.Uint64
	capacity uint64
	keys     atomic.Uint64
	// whole is set once every row that was there before has been added.
	whole atomic.Bool
	stop  context.CancelFunc
	// before is the full filter that answers until then. Only the goroutine that applies touches the field.
	before *filter
}

func isFiltered(kind byte) bool { return kind == rowLinks || kind == rowClaim }

func (f *filter) add(kind byte, rest []byte) {
	if f == nil || !isFiltered(kind) {
		return
	}
	f.before.add(kind, rest)
	f.mark(rest)
}

func (f *filter) mark(rest []byte) {
	if word, mask := f.bits(rest); word.Or(mask)&mask != mask {
		f.keys.Add(1)
	}
}

func (f *filter) bits(key []byte) (word *atomic.Uint64, mask uint64) {
	hash := xxhash.Sum64(key)
	// The lowest byte is the slot, which a shard's keys have partly in common.
	for shift := 8; shift < 38; shift += 6 {
		mask |= 1 << (hash >> shift & 63)
	}
	return &f.words[(hash>>38)%uint64(len(f.words))], mask
}

func (f *filter) lacks(kind byte, rest []byte) bool {
	if f == nil || !isFiltered(kind) {
		return false
	}
	if !f.whole.Load() {
		return f.before.lacks(kind, rest)
	}
	f.before = nil
	word, mask := f.bits(rest)
	return word.Load()&mask != mask
}

// tendFilter starts a new filter, in the background, if there is none or it is full.
// It runs between transactions, so each row is in the scan or is added by its writer.
func (m *Machine) tendFilter() error {
	keys := 2 * m.Applied().Links
	old := m.filter
	if old != nil {
		if old.keys.Load() <= old.capacity {
			return nil
		}
		if keys = max(keys, old.keys.Load()); !old.whole.Load() {
			old = old.before
		}
	}
	m.dropFilter()
	span := spanOf(m.group)
	iter, err := m.store.db.NewIter(&pebble.IterOptions{LowerBound: span.Start, UpperBound: span.End})
	if err != nil {
		return err
	}
	f := &filter{capacity: keys*3/2 + minFilter, before: old}
	f.words = make([]atomic.Uint64, f.capacity/keysPerWord)
	var ctx context.Context
	ctx, f.stop = context.WithCancel(m.store.ctx)
	m.filter = f
	m.store.workers.Go(func() {
		var err error
		var pace polite.Pace
		for _, kind := range filtered {
			for ok := iter.SeekGE(rowKeyOf(m.group, kind, "")); ok && iter.Key()[rowPrefix-1] == kind && ctx.Err() == nil; ok = iter.Next() {
				f.mark(iter.Key()[rowPrefix:])
				pace.Step()
			}
			err = errors.Join(err, iter.Error())
		}
		f.whole.Store(errors.Join(err, iter.Close(), ctx.Err()) == nil)
	})
	return nil
}

func (m *Machine) dropFilter() {
	if m.filter != nil {
		m.filter.stop()
		m.filter = nil
	}
}
