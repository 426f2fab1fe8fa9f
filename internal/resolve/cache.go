// Package resolve finds the link for a visitor: from a cache, the nearest replica, or the leader.
//
// Invariants: absence is never cached, and is reported only after a read
// barrier that began after the request arrived; an entry from this node's own
// replica lasts until that replica changes it, and any other for a second from when a replica last vouched for it.
package resolve

import (
	"hash/maphash"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"hopring/ring"
)

const (
	cacheBytes = 64 << 20
	// entryOverhead is about what the cache spends on an entry beyond its text.
	entryOverhead = int(unsafe.Sizeof(Target{})) + 96
	// borrowFor is how long an entry from another replica is believed.
	borrowFor = time.Second
)

// Resolver answers one node's reads.
type Resolver struct {
	cluster Cluster
	cache   *otter.Cache[uint64, *Target]
	front   *front
	// The cache is keyed by a hash, which spares a hit one read of memory. An entry has its key, to tell a collision.
	seed  maphash.Seed
	began time.Time
	// epochs lapse a whole shard's entries. The cache's own InvalidateAll would miss loads under way.
	epochs    [ring.Slots]atomic.Uint32
	loans     [ring.Slots]atomic.Pointer[loan]
	refreshes singleflight.Group
	// full is set once the cache has had to drop an entry for room.
	full   atomic.Bool
	missed doorkeeper
	// Misses counts the requests that the cache could not answer.
	Misses atomic.Uint64
}

// New returns a resolver with an empty cache.
func New(cluster Cluster) *Resolver {
	r := &Resolver{cluster: cluster, began: time.Now(), seed: maphash.MakeSeed(), front: new(front)}
	r.cache = otter.Must(&otter.Options[uint64, *Target]{
		OnAtomicDeletion: func(e otter.DeletionEvent[uint64, *Target]) {
			if r.front.forget(e.Key, e.Value); e.WasEvicted() {
				r.full.Store(true)
			}
		},
		MaximumWeight: cacheBytes,
		Weigher: func(_ uint64, t *Target) (weight uint32) {
			for ; t != nil; t = t.next {
				weight += uint32(entryOverhead + max(2*len(t.Clicks.Key)+t.Redirect.Size(), nearText) + 4*t.Personal.SizeVT())
			}
			return weight
		},
	})
	return r
}

// Close stops the cache's upkeep.
func (r *Resolver) Close() { r.cache.StopAllGoroutines() }

// Size returns how many bytes the cache holds.
func (r *Resolver) Size() uint64 { return r.cache.WeightedSize() }

// LinksChanged forgets a key. A load that is under way is discarded and begun again.
func (r *Resolver) LinksChanged(key []byte) { r.cache.Invalidate(maphash.Bytes(r.seed, key)) }

// ShardReplaced forgets a shard.
func (r *Resolver) ShardReplaced(shard ring.Group) { r.epochs[shard].Add(1) }

// Resolve returns the link that a visitor who arrived at now asks for, or
// link.ErrNotFound. On a cache hit it allocates nothing. It keeps neither slice.
func (r *Resolver) Resolve(key, code []byte, now time.Time) (*Target, error) {
	cached := r.cached(maphash.Bytes(r.seed, key), key)
	if cached != nil && r.fresh(cached, now) {
		if t := cached.find(code, now); t != nil {
			return t, nil
		}
	}
	r.Misses.Add(1)
	return r.miss(string(key), code, cached, now)
}

func (r *Resolver) fresh(t *Target, now time.Time) bool {
	return t.epoch == r.epochs[t.shard].Load() && (t.until == 0 || now.Sub(r.began) < max(t.until, r.loans[t.shard].Load().covers(t)))
}

// loan is what another replica's last answer said of a whole shard. While no link there is edited, one lookup renews all that were borrowed.
type loan struct {
	edited uint64
	until  time.Duration
}

// covers returns until when an entry may be believed, or zero.
func (l *loan) covers(t *Target) time.Duration {
	if l == nil || t.applied < l.edited {
		return 0
	}
	return l.until
}
