package resolve

import (
	"math/rand/v2"
	"sync/atomic"
)

// sampleEvery is how seldom a hit goes to the cache itself, which still tells it what is popular.
const sampleEvery = 16

// front points straight at cached entries. A hit in the cache itself costs two more reads of cold memory, and its bookkeeping.
type front [1 << 19]atomic.Pointer[Target]

func (f *front) slot(hash uint64) *atomic.Pointer[Target] { return &f[hash%uint64(len(f))] }

// forget is told of each entry as it leaves the cache. The mark is for a hit that is just about to put it here.
func (f *front) forget(hash uint64, t *Target) {
	t.dropped.Store(true)
	f.slot(hash).CompareAndSwap(t, nil)
}

// cached returns the cache's entry for a key, or nil.
func (r *Resolver) cached(hash uint64, key []byte) *Target {
	slot := r.front.slot(hash)
	near := slot.Load()
	if near != nil && rand.Uint32N(sampleEvery) > 0 && near.Clicks.Key == string(key) && !near.dropped.Load() {
		return near
	}
	t, _ := r.cache.GetIfPresent(hash)
	if t == nil || t.Clicks.Key != string(key) {
		return nil
	}
	if t != near {
		slot.Store(t)
	}
	return t
}
