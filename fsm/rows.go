package fsm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/internal/storage"
	"hopring/ring"
)

type record interface{ UnmarshalVT([]byte) error }

type reader interface {
	Get(key []byte) ([]byte, io.Closer, error)
	NewIter(*pebble.IterOptions) (*pebble.Iterator, error)
}

// rows reads one group's rows. It keeps its first error, so that the rules
// read as rules, and its user checks err once at the end.
type rows struct {
	from  reader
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

// scan yields the rows of a kind that start with prefix, in order, from prefix and then from. Each is valid until the next.
func (r *rows) scan(kind byte, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(rest, value []byte) bool) {
		it, err := r.from.NewIter(kindBounds(r.group, kind))
		if err != nil {
			r.fail(err)
			return
		}
		ok := it.SeekGE(append(rowKeyOf(r.group, kind, prefix), from...))
		for ok && r.err == nil && bytes.HasPrefix(it.Key()[rowPrefix:], prefix) && yield(it.Key()[rowPrefix:], it.Value()) {
			ok = it.Next()
		}
		r.fail(it.Close())
	}
}

// txn is the changes of one round of applying. It reads its own writes.
type txn struct {
	rows
	db    *storage.DB
	batch *pebble.Batch
	// wroteLinks is set by any write to a link's row.
	wroteLinks bool
	// digest is set by a command that asks for one.
	digest bool
	// written lists, in the control group, the rows that the view must read again; replaced means all.
	written  []rowID
	replaced bool
	// changed lists the link keys whose cached copies are out of date.
	changed [][]byte
	// links is how many more links there are than before.
	links int
	// summed holds the summaries that have been read, and piles the counts that the present command has yet to add to them.
	summed map[summaryID]*pb.Summary
	piles  map[summaryID]*clicks.Pile
}

type rowID struct {
	kind byte
	rest string
}

func (t *txn) note(kind byte, rest []byte) {
	t.wroteLinks = t.wroteLinks || kind == rowLinks
	if t.group == ring.Control && kind != rowApplied && kind != rowSender {
		t.written = append(t.written, rowID{kind, string(rest)})
	}
}

func (s *Store) begin(g ring.Group) *txn {
	batch := s.db.NewIndexedBatch()
	return &txn{rows: rows{from: batch, group: g}, db: s.db, batch: batch}
}

func (t *txn) put(kind byte, rest []byte, m storage.Message) {
	t.note(kind, rest)
	t.filter.add(kind, rest)
	t.fail(storage.Put(t.batch, rowKeyOf(t.group, kind, rest), m))
}

func (t *txn) set(kind byte, rest, value []byte) {
	t.note(kind, rest)
	t.filter.add(kind, rest)
	t.fail(t.batch.Set(rowKeyOf(t.group, kind, rest), value, nil))
}

func (t *txn) delete(kind byte, rest []byte) {
	t.note(kind, rest)
	t.fail(t.batch.Delete(rowKeyOf(t.group, kind, rest), nil))
}

func (t *txn) commit(opts *pebble.WriteOptions) error {
	if t.saveSummaries(); t.err == nil {
		t.fail(t.db.Commit(t.batch, opts))
	}
	t.fail(t.batch.Close())
	return t.err
}
