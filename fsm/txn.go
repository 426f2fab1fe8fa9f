package fsm

import (
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/internal/storage"
	"hopring/ring"
)

// txn is the changes of one round of applying. It reads its own writes.
type txn struct {
	rows
	db      *storage.DB
	batch   *pebble.Batch
	scratch []byte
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
	// known holds the summaries of the transaction before, which are mostly the same ones.
	known map[summaryID]*pb.Summary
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

// key is rowKeyOf, valid until the next call.
func (t *txn) key(kind byte, rest []byte) []byte {
	t.scratch = append(append(binary.BigEndian.AppendUint16(t.scratch[:0], uint16(t.group)), kind), rest...)
	return t.scratch
}

func (t *txn) put(kind byte, rest []byte, m storage.Message) {
	t.note(kind, rest)
	t.filter.add(kind, rest)
	t.fail(storage.Put(t.batch, t.key(kind, rest), m))
}

func (t *txn) set(kind byte, rest, value []byte) {
	t.note(kind, rest)
	t.filter.add(kind, rest)
	t.fail(t.batch.Set(t.key(kind, rest), value, nil))
}

func (t *txn) delete(kind byte, rest []byte) {
	t.note(kind, rest)
	t.fail(t.batch.Delete(t.key(kind, rest), nil))
}

func (t *txn) commit(opts *pebble.WriteOptions) error {
	if t.saveSummaries(); t.err == nil {
		t.fail(t.db.Commit(t.batch, opts))
	}
	t.fail(t.batch.Close())
	return t.err
}
