// Package clicks holds the rules for counting visits: the buffer that takes them, and the sums that they become. It does no I/O.
//
// Invariants: taking a click waits for nothing but a short lock; a sum's size is bounded whatever visitors send;
// merging gives the same bytes on every machine; a sum has no address and no user agent in it.
package clicks

import (
	"strconv"
	"strings"
	"time"

	"hopring/internal/link"
)

// Link names what was clicked: a key, and which of the links that were ever under it.
type Link struct {
	Key string
	// Code is the link's as its owner spelled it.
	Code  string
	Owner string
	Nonce uint32
	// Place belongs to the one worker that reads clicks, and spares it a lookup for each.
	Place Place
}

// Place is where a link's clicks of one day are being gathered, in one round of gathering.
type Place struct {
	Round, Day uint32
	Index      int32
}

// VanityMark starts the keys of vanity paths. No domain can start with it.
const VanityMark = "#"

// VanityOwner stands where a link has its domain and its owner, for the paths of an environment.
func VanityOwner(environment uint32) string { return VanityMark + strconv.Itoa(int(environment)) }

// VanityPath names a subdomain and path for counting.
func VanityPath(environment uint32, name string) Link {
	return Link{Key: string(link.Key(VanityOwner(environment), name)), Code: name, Owner: VanityOwner(environment)}
}

// Environment returns the ID in the key or owner of a vanity path, or zero for that of a link.
func Environment(key string) uint32 {
	rest, isVanity := strings.CutPrefix(key, VanityMark)
	if !isVanity {
		return 0
	}
	digits, _, _ := strings.Cut(rest, "\x00")
	id, _ := strconv.ParseUint(digits, 10, 32) // VanityOwner wrote it.
	return uint32(id)
}

const dayLength = int64(24 * time.Hour / time.Millisecond)

// DayOf returns the UTC day of a time in Unix milliseconds. Days count from 1970, and zero is kept for none.
func DayOf(milliseconds int64) uint32 { return uint32(max(milliseconds/dayLength, 1)) }

// Date writes a day as 2030-12-31.
func Date(day uint32) string {
	return time.UnixMilli(int64(day) * dayLength).UTC().Format(time.DateOnly)
}
