package resolve

import "sync/atomic"

// doorkeeper remembers the keys that were missed lately. Once the cache is full, a link enters only on its second miss,
// since most of the first ones are of links that nobody asks for again, and putting one in and another out costs as much as reading it.
type doorkeeper [1 << 16]atomic.Uint32

func (d *doorkeeper) knows(hash uint64) bool {
	return d[hash%uint64(len(d))].Swap(uint32(hash>>32)) == uint32(hash>>32)
}

// admits reports whether a key that has been missed should go into the cache.
func (r *Resolver) admits(hash uint64) bool { return r.missed.knows(hash) || !r.full.Load() }
