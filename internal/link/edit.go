package link

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"hopring/internal/pb"
)

// KeptChanges is how long a link's history is.
const KeptChanges = 20

// copiers set one field of a link to what another has.
var copiers = map[pb.Field]func(to, from *pb.Link){
	pb.Field_FIELD_URL:        func(to, from *pb.Link) { to.Url, to.Location = from.GetUrl(), from.GetLocation() },
	pb.Field_FIELD_EXPIRY:     func(to, from *pb.Link) { to.ExpiresAt = from.GetExpiresAt() },
	pb.Field_FIELD_TITLE:      func(to, from *pb.Link) { to.Title = from.GetTitle() },
	pb.Field_FIELD_TAGS:       func(to, from *pb.Link) { to.Tags = from.GetTags() },
	pb.Field_FIELD_START:      func(to, from *pb.Link) { to.StartsAt = from.GetStartsAt() },
	pb.Field_FIELD_DISABLED:   func(to, from *pb.Link) { to.Disabled = from.GetDisabled() },
	pb.Field_FIELD_STATUS:     func(to, from *pb.Link) { to.RedirectStatus = from.GetRedirectStatus() },
	pb.Field_FIELD_QUERY:      func(to, from *pb.Link) { to.DropQuery = from.GetDropQuery() },
	pb.Field_FIELD_PASSWORD:   func(to, from *pb.Link) { to.PasswordHash = from.GetPasswordHash() },
	pb.Field_FIELD_MAX_VISITS: func(to, from *pb.Link) { to.MaxVisits = from.GetMaxVisits() },
	pb.Field_FIELD_RULES:      func(to, from *pb.Link) { to.Rules = from.GetRules() },
	pb.Field_FIELD_VARIANTS:   func(to, from *pb.Link) { to.Variants = from.GetVariants() },
}

var editable = slices.Sorted(maps.Keys(copiers))

// Edited returns a copy of l with the fields that e names changed, or nil if it names one that this version does not know.
func Edited(l *pb.Link, e *pb.Edit) *pb.Link {
	l = l.CloneVT()
	for _, field := range e.Fields {
		if copiers[field] == nil {
			return nil
		}
		copiers[field](l, e.Values)
	}
	return l
}

// Difference returns the change from one revision of a link to the next, without who made it or when.
func Difference(before, after *pb.Link) *pb.Change {
	c := &pb.Change{Revision: after.Revision, Before: &pb.Link{}, After: &pb.Link{}}
	for _, field := range editable {
		var was, is pb.Link
		copiers[field](&was, before)
		if copiers[field](&is, after); !was.EqualVT(&is) {
			c.Fields = append(c.Fields, field)
			copiers[field](c.Before, before)
			copiers[field](c.After, after)
		}
	}
	// An old password may live on elsewhere, so not even its hash is kept.
	for _, l := range []*pb.Link{c.Before, c.After} {
		if l.PasswordHash != "" {
			l.PasswordHash = "set"
		}
	}
	return c
}

// ETag names one revision of a link. Clicks and visits do not change it.
func ETag(l *pb.Link) string {
	tag := strconv.AppendUint(append(make([]byte, 0, 32), '"'), uint64(l.Nonce), 16)
	return string(append(strconv.AppendUint(append(tag, '-'), l.Revision, 10), '"'))
}

// Allows reports whether the caller may read and change l.
func Allows(l *pb.Link, caller *pb.Caller) bool { return caller.Admin || caller.User == l.Owner }

// Stamp marks l as the ith link of a request that arrived at now. Listings sort
// by the nonce within a millisecond, so it is the finer time, and then chance.
func Stamp(l *pb.Link, now time.Time, i int) {
	now = now.Add(time.Duration(i))
	l.CreatedAt, l.Nonce = now.UnixMilli(), uint32(now.Nanosecond()%1e6)<<12|rand.Uint32N(1<<12)
}
