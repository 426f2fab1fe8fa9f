package fsm

import (
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/storage"
	"hopring/ring"
)

type record interface{ UnmarshalVT([]byte) error }

// rows reads one group's rows. It keeps its first error, so that the rules
// read as rules, and its user checks err once at the end.
type rows struct {
	from  pebble.Reader
	group ring.Group
	// filter may be nil.
	filter *filter
	err    error
}

func (r *rows) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// with calls use on a row's value, which is valid only during the call, and reports whether there is one.
func (r *rows) with(kind byte, rest []byte, use func(value []byte) error) bool {
	if r.filter.lacks(kind, rest) {
		return false
	}
	value, closer, err := r.from.Get(rowKeyOf(r.group, kind, rest))
	if errors.Is(err, pebble.ErrNotFound) {
		return false
	}
	if err == nil {
		err = errors.Join(use(value), closer.Close())
	}
	if err != nil {
		r.fail(fmt.Errorf("read row %c %q: %w", kind, rest, err))
	}
	return err == nil
}

func (r *rows) get(kind byte, rest []byte, into record) bool {
	return r.with(kind, rest, into.UnmarshalVT)
}

// each calls use on every row of a kind, in order, until it fails.
func (r *rows) each(kind byte, use func(rest, value []byte) error) {
	iter, err := r.from.NewIter(kindBounds(r.group, kind))
	if err != nil {
		r.fail(err)
		return
	}
	for ok := iter.First(); ok && r.err == nil; ok = iter.Next() {
		r.fail(use(iter.Key()[rowPrefix:], iter.Value()))
	}
	r.fail(iter.Close())
}

// txn is the changes of one round of applying. It reads its own writes.
type txn struct {
	rows
	batch *pebble.Batch
	// touched marks each kind of row that was written.
	touched [256]bool
	// changed lists the link keys whose cached copies are out of date.
	changed [][]byte
	// links is how many more links there are than before.
	links int
}

func (s *Store) begin(g ring.Group) *txn {
	batch := s.db.NewIndexedBatch()
	return &txn{rows: rows{from: batch, group: g}, batch: batch}
}

func (t *txn) put(kind byte, rest []byte, m storage.Message) {
	t.touched[kind] = true
	t.filter.add(kind, rest)
	t.fail(storage.Put(t.batch, rowKeyOf(t.group, kind, rest), m))
}

func (t *txn) set(kind byte, rest, value []byte) {
	t.touched[kind] = true
	t.filter.add(kind, rest)
	t.fail(t.batch.Set(rowKeyOf(t.group, kind, rest), value, nil))
}

func (t *txn) delete(kind byte, rest []byte) {
	t.touched[kind] = true
	t.fail(t.batch.Delete(rowKeyOf(t.group, kind, rest), nil))
}

func (t *txn) commit(opts *pebble.WriteOptions) error {
	if t.err == nil {
		t.fail(t.batch.Commit(opts))
	}
	t.fail(t.batch.Close())
	return t.err
}
