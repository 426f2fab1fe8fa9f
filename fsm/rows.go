package fsm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/polite"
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
	// pace is nil for a lookup, and in a transaction, which writers wait for.
	pace *polite.Pace
	err  error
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
	r.pace.Step()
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
			r.pace.Step()
			ok = it.Next()
		}
		r.fail(it.Close())
	}
}

// cursor looks up rows of one kind, which is quickest in rising order. It does not see later writes.
type cursor struct {
	*rows
	iter *pebble.Iterator
	key  []byte
}

func (r *rows) cursor(kind byte) *cursor {
	it, err := r.from.NewIter(kindBounds(r.group, kind))
	r.fail(err)
	return &cursor{r, it, rowKeyOf(r.group, kind, "")}
}

// seek returns a row's value, which is valid until the next call.
func (c *cursor) seek(rest []byte) (value []byte, found bool) {
	if c.key = append(c.key[:rowPrefix], rest...); c.err != nil {
		return nil, false
	}
	if found = c.iter.SeekGE(c.key) && bytes.Equal(c.iter.Key(), c.key); found {
		value = c.iter.Value()
	}
	c.fail(c.iter.Error())
	return value, found
}

func (c *cursor) has(rest []byte) bool {
	_, found := c.seek(rest)
	return found
}

func (c *cursor) close() {
	if c.iter != nil {
		c.fail(c.iter.Close())
	}
}

// successor returns the first key after one. Nothing comes before the empty key.
func successor(key []byte) []byte {
	if len(key) == 0 {
		return nil
	}
	return append(slices.Clone(key), 0)
}
