package fsm

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"hopring/internal/pb"
	"hopring/internal/polite"
	"hopring/ring"
)

const (
	stagedFileSize = 64 << 20
	maxRow         = 64 << 20
)

// Snapshot is a machine's state at one index. It costs nothing until it is read.
type Snapshot struct {
	Applied *pb.Applied
	// An iterator, unlike a Pebble snapshot, keeps its view when the group's span is replaced.
	iter  *pebble.Iterator
	group ring.Group
}

// Snapshot returns the present state, which the caller must close.
func (m *Machine) Snapshot() (*Snapshot, error) {
	span := spanOf(m.group)
	iter, err := m.store.db.NewIter(&pebble.IterOptions{LowerBound: span.Start, UpperBound: span.End})
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Applied: &pb.Applied{}, iter: iter, group: m.group}
	if key := rowKeyOf(m.group, rowApplied, ""); iter.SeekGE(key) && bytes.Equal(iter.Key(), key) {
		err = s.Applied.UnmarshalVT(iter.Value())
	}
	if err = errors.Join(err, iter.Error()); err != nil {
		_ = iter.Close()
		return nil, err
	}
	return s, nil
}

// Close releases the snapshot, if it has not been released yet.
func (s *Snapshot) Close() error {
	iter := s.iter
	if s.iter = nil; iter == nil {
		return nil
	}
	return iter.Close()
}

// Stream writes every row, as Stage reads them: each key and value after its length, then an empty key.
func (s *Snapshot) Stream(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	write := func(b []byte) error {
		_, _ = out.Write(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(b)))) // The next write repeats the error.
		_, err := out.Write(b)
		return err
	}
	var pace polite.Pace
	for ok := s.iter.First(); ok; ok = s.iter.Next() {
		pace.Step()
		if err := errors.Join(write(s.iter.Key()), write(s.iter.Value())); err != nil {
			return err
		}
	}
	if err := s.iter.Error(); err != nil {
		return err
	}
	return errors.Join(write(nil), out.Flush())
}

// Staged is a snapshot that has been received and not yet installed.
type Staged struct {
	machine *Machine
	paths   []string
}

// Stage writes a streamed snapshot to files beside the state, which it leaves as it is.
func (m *Machine) Stage(r io.Reader) (*Staged, error) {
	s, in := &Staged{machine: m}, bufio.NewReaderSize(r, 64<<10)
	for more := true; more; {
		var err error
		if more, err = s.writeFile(in); err != nil {
			s.Discard()
			return nil, fmt.Errorf("receive a snapshot: %w", err)
		}
	}
	return s, nil
}

// writeFile moves one file's worth of rows, and reports whether there may be more.
func (s *Staged) writeFile(in *bufio.Reader) (more bool, err error) {
	store := s.machine.store
	path := store.env.FS.PathJoin(store.incoming, fmt.Sprintf("%d.sst", store.staged.Add(1)))
	file, err := store.env.FS.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return false, err
	}
	s.paths = append(s.paths, path)
	const lastLevel = 6
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(file), store.opts.MakeWriterOptions(lastLevel, store.db.TableFormat()))
	defer func() { err = errors.Join(err, w.Close()) }()

	var key, value []byte
	var pace polite.Pace
	for size := 0; size < stagedFileSize; size += len(key) + len(value) {
		if key, err = readSized(in, key); err != nil || len(key) == 0 {
			return false, err
		}
		if value, err = readSized(in, value); err != nil {
			return false, err
		}
		pace.Step()
		if err = w.Set(key, value); err != nil {
			return false, err
		}
	}
	return true, nil
}

func readSized(in *bufio.Reader, buf []byte) ([]byte, error) {
	size, err := binary.ReadUvarint(in)
	if err != nil {
		return nil, err
	}
	if size > maxRow {
		return nil, fmt.Errorf("a row of %d bytes is over the limit of %d", size, maxRow)
	}
	buf = append(buf[:0], make([]byte, size)...)
	_, err = io.ReadFull(in, buf)
	return buf, err
}

// Install replaces the machine's state with the snapshot, atomically and durably.
func (s *Staged) Install() error {
	m := s.machine
	if _, err := m.store.db.IngestAndExcise(context.Background(), s.paths, nil, nil, spanOf(m.group)); err != nil {
		return fmt.Errorf("install a snapshot: %w", err)
	}
	return m.reload()
}

// Discard removes whatever Install has not taken.
func (s *Staged) Discard() {
	for _, path := range s.paths {
		_ = s.machine.store.env.FS.Remove(path) // What is left is removed at the next start.
	}
}

// iterated reads rows through a snapshot's iterator, and looks them up with another.
type iterated struct{ original, beside *pebble.Iterator }

func (i iterated) NewIter(o *pebble.IterOptions) (*pebble.Iterator, error) {
	return i.original.Clone(pebble.CloneOptions{IterOptions: o})
}

func (i iterated) Get(key []byte) ([]byte, io.Closer, error) {
	if i.beside.SeekGE(key) && bytes.Equal(i.beside.Key(), key) {
		return i.beside.Value(), io.NopCloser(nil), nil
	}
	return nil, nil, cmp.Or(i.beside.Error(), pebble.ErrNotFound)
}
