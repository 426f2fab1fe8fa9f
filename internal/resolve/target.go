package resolve

import (
	"slices"
	"sync/atomic"
	"time"
	"unique"
	"unsafe"

	"hopring/fsm"
	"hopring/internal/clicks"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/ring"
)

// Target is a link as a redirect needs it.
type Target struct {
	custom bool
	shard  uint8
	// Gone means disabled or used up.
	Gone bool
	// epoch is the shard's when the link was read.
	epoch uint32
	// dropped is set once it has left the cache.
	dropped atomic.Bool
	// until is when a borrowed entry lapses, since the resolver began; zero for the node's own.
	until time.Duration
	// applied is how far its replica had come.
	applied uint64
	// next is another link under the same key.
	next     *Target
	verdict  atomic.Uint64
	startsAt int64

	ExpiresAt int64
	Status    int
	// Personal is the whole link if its answer depends on the visit, and otherwise nil.
	Personal *pb.Link
	Redirect link.Redirect
	Clicks   clicks.Link
}

// newTargets returns the first of a key's live links, or nil.
func newTargets(key string, shard ring.Group, bucket *pb.Bucket) (first *Target) {
	for _, l := range slices.Backward(bucket.GetLinks()) {
		if l.Deleted {
			continue
		}
		entry, text := newEntry(key, l.Code, link.Location(l))
		code := len(key) + len(l.Code)
		*entry = Target{
			custom: l.Custom, shard: uint8(shard), next: first, startsAt: l.StartsAt,
			Gone: l.Disabled || link.UsedUp(l), ExpiresAt: l.ExpiresAt, Status: link.Status(l), Redirect: link.NewRedirect(text[code:], !l.DropQuery),
		}
		first = entry
		if first.Clicks = (clicks.Link{Key: text[:len(key)], Nonce: l.Nonce, Code: text[len(key):code], Owner: unique.Make(l.Owner).Value()}); link.Personal(l) {
			first.Personal = l
		}
	}
	return first
}

// nearText is as much text as is kept right behind a target, where the processor fetches it unasked.
const nearText = 320 - int(unsafe.Sizeof(Target{}))

// newEntry returns an empty target and the parts joined, in one allocation if they fit.
func newEntry(key, code, location string) (*Target, string) {
	if len(key)+len(code)+len(location) > nearText {
		return new(Target), key + code + location
	}
	entry := new(struct {
		Target
		text [nearText]byte
	})
	text := append(append(append(entry.text[:0], key...), code...), location...)
	return &entry.Target, unsafe.String(&text[0], len(text))
}

// find returns the target that answers to a code. A link that has not started is not found, so that its 404 is confirmed like any other.
func (t *Target) find(code []byte, now time.Time) (found *Target) {
	for best := 0; t != nil; t = t.next {
		if fit := link.Fit(t.Clicks.Code, t.custom, code); fit > best {
			found, best = t, fit
		}
	}
	if found != nil && found.startsAt > now.UnixMilli() {
		return nil
	}
	return found
}

// Shard returns the shard that holds the link.
func (t *Target) Shard() ring.Group { return ring.Group(t.shard) }

// Blocked reports whether any of the link's destinations is on the blocklist.
func (t *Target) Blocked(view *fsm.View) bool {
	return view.Blocks(&t.verdict, func() []string {
		if t.Personal != nil {
			return link.Locations(t.Personal)
		}
		return []string{t.Redirect.Location()}
	})
}
