// Package ring decides which shard holds a key and which nodes hold a shard.
// It does no I/O, and equal inputs give equal outputs.
//
// Invariants: a key never changes slot; a shard's voters share a zone only
// when there are too few zones; a placement never has fewer voters than the
// members allow.
package ring

import (
	"fmt"

	"github.com/cespare/xxhash/v2"
)

const (
	// Slots is the number of equal parts of the key space, and so the most shards.
	Slots = 256
	// DefaultShards is the shard count of a cluster that was given none.
	DefaultShards = 8
)

// Group is the number of a Raft group: a shard, or Control.
type Group = uint32

// Control is the group that holds what the whole cluster must agree on.
const Control Group = Slots

// Slot is a part of the key space. Keys that share one share a shard in a cluster of any size.
type Slot uint8

// SlotOf returns the slot of a key.
func SlotOf(key []byte) Slot { return Slot(xxhash.Sum64(key) % Slots) }

// Shard returns the slot's shard in a cluster of that many.
func (s Slot) Shard(shards uint32) Group { return uint32(s) % shards }

// CheckShards refuses a shard count that would not divide the slots evenly.
func CheckShards(n int) error {
	if n < 1 || n > Slots || n&(n-1) != 0 {
		return fmt.Errorf("the number of shards must be a power of two from 1 to %d, not %d", Slots, n)
	}
	return nil
}

// Name is how messages speak of a group.
func Name(g Group) string {
	if g == Control {
		return "the control group"
	}
	return fmt.Sprintf("shard %d", g)
}
