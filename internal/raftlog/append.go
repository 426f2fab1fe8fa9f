package raftlog

import (
	"runtime"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/storage"
)

// appender syncs the appends of all shards that are ready at about the same time as one write.
type appender struct {
	db *storage.DB
	// writing is held while a write is synced, and the next one fills.
	writing sync.Mutex

	mu      sync.Mutex
	filling *write
}

type write struct {
	batch *pebble.Batch
	done  chan struct{}
	err   error
}

// append returns once what fill has added is durable. The first to add to a write is the one to commit it.
func (a *appender) append(fill func(*pebble.Batch) error) error {
	a.mu.Lock()
	w, first := a.filling, a.filling == nil
	if first {
		w = &write{batch: a.db.NewBatch(), done: make(chan struct{})}
		a.filling = w
	}
	if w.err == nil {
		w.err = fill(w.batch)
	}
	a.mu.Unlock()
	if first {
		a.commit(w)
	}
	<-w.done
	return w.err
}

func (a *appender) commit(w *write) {
	defer close(w.done)
	defer w.batch.Close()
	a.writing.Lock()
	defer a.writing.Unlock()
	// One packet wakes several shards, and a sync costs more than letting them have their turn.
	runtime.Gosched()
	a.mu.Lock()
	a.filling = nil
	a.mu.Unlock()
	if w.err == nil {
		w.err = a.db.Commit(w.batch, pebble.Sync)
	}
}
