package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"hopring/internal/clock"
)

// Pebble takes damage near the end of its log or manifest for a write that a crash cut short, and silently drops the rest.
// So each Sync writes a numbered row, deletes the one before, and puts the number in the name of an empty file.
// Writes that are lost from the end leave a lower row than the file says; lost from the middle, a row too many; from the start, no row 0.
const (
	witnessFile   = "SYNCED-%d"
	witnessPrefix = "\xff\xff"
)

// DB is a database that notices when it has lost what was synced. Keys that start with witnessPrefix are its own.
type DB struct {
	*pebble.DB
	fs    vfs.FS
	dir   string
	fatal func(error)

	mu sync.Mutex
	// number is in the latest row, and named in the file.
	number, named uint64
	synced        clock.Mark
}

func witnessKey(number uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte(witnessPrefix), number)
}

func (db *DB) witnessPath(number uint64) string {
	return db.fs.PathJoin(db.dir, fmt.Sprintf(witnessFile, number))
}

var errLost = errors.New("writes that were synced are missing")

func (db *DB) checkWitness() error {
	names, err := db.fs.List(db.dir)
	if err != nil {
		return err
	}
	for _, name := range names {
		var number uint64
		if _, err := fmt.Sscanf(name, witnessFile, &number); err == nil {
			db.named = max(db.named, number)
		}
	}
	iter, err := db.NewIter(&pebble.IterOptions{LowerBound: []byte(witnessPrefix)})
	if err != nil {
		return err
	}
	var rows []uint64
	for ok := iter.First(); ok; ok = iter.Next() {
		db.number = binary.BigEndian.Uint64(iter.Key()[len(witnessPrefix):])
		rows = append(rows, db.number)
	}
	if err := iter.Close(); err != nil {
		return err
	}
	if db.number < db.named || rows != nil && (len(rows) != 2 || rows[0] != 0) {
		return errLost
	}
	return nil
}

// Commit writes a batch. Once a second, one that is synced anyway carries the witness.
func (db *DB) Commit(batch *pebble.Batch, opts *pebble.WriteOptions) error {
	if opts.Sync && db.synced.Age() >= time.Second && db.mu.TryLock() {
		defer db.mu.Unlock()
		return db.witness(batch)
	}
	return db.commit(batch, opts)
}

func (db *DB) commit(batch *pebble.Batch, opts *pebble.WriteOptions) error {
	// Pebble panics when its log cannot be written, as on a full disk.
	defer func() {
		if cause := recover(); cause != nil {
			db.fatal(fmt.Errorf("storage in %s failed: %v", db.dir, cause))
		}
	}()
	return batch.Commit(opts)
}

// Sync makes all writes so far durable, and their loss noticeable.
func (db *DB) Sync() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	batch := db.NewBatch()
	defer batch.Close()
	return db.witness(batch)
}

func (db *DB) witness(batch *pebble.Batch) error {
	err := batch.Delete(witnessKey(db.number), nil)
	if db.number == 0 {
		err = batch.Set(witnessKey(0), nil, nil)
	}
	if err = errors.Join(err, batch.Set(witnessKey(db.number+1), nil, nil), db.commit(batch, pebble.Sync)); err != nil {
		return err
	}
	db.number++
	db.synced.Set()
	// An older name only notices less, so the folder is not synced, and a disk too full for the new one is no fault.
	if db.rename() == nil {
		db.named = db.number
	}
	return nil
}

func (db *DB) rename() error {
	if db.named > 0 {
		return db.fs.Rename(db.witnessPath(db.named), db.witnessPath(db.number))
	}
	file, err := db.fs.Create(db.witnessPath(db.number), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return file.Close()
}

// Close syncs and closes the database.
func (db *DB) Close() error { return errors.Join(db.Sync(), db.DB.Close()) }
