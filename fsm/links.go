package fsm

import (
	"bytes"
	"slices"

	"hopring/internal/link"
	"hopring/internal/pb"
)

func (r *rows) bucket(key []byte) *pb.Bucket {
	b := &pb.Bucket{}
	r.with(rowLinks, key, b.UnmarshalVT)
	return b
}

// spot is one link's position in the state.
type spot struct {
	key    []byte
	bucket *pb.Bucket
	i      int
}

func (p spot) link() *pb.Link { return p.bucket.Links[p.i] }

// replace puts l where another link was.
func (t *txn) replace(p spot, l *pb.Link) {
	t.reindex(p.key, p.link(), l, link.Claim(link.Domain(p.key), l))
	p.bucket.Links[p.i] = l
	t.put(rowLinks, p.key, p.bucket)
	t.changed = append(t.changed, p.key)
}

func (t *txn) withLink(o pb.Outcome, p spot) *pb.Result {
	return &pb.Result{Outcome: o, Link: p.link(), Clicks: t.clicks(p.key, p.link())}
}

func createLink(t *txn, c *pb.CreateLink) *pb.Result {
	if c.Import != nil {
		return importLink(t, c)
	}
	l := c.Link
	claim := link.Claim(link.Domain(c.Key), l)
	if earlier, found := t.claimed(claim); found {
		if link.Domain(earlier.key) != link.Domain(c.Key) {
			return outcome(pb.Outcome_OUTCOME_KEY_MISUSED)
		}
		return t.repeat(earlier, l)
	}
	bucket := t.bucket(c.Key)
	for i, other := range bucket.Links {
		switch {
		case l.Custom && l.Request != nil && bytes.Equal(other.Request, l.Request):
			return t.repeat(spot{c.Key, bucket, i}, l)
		// A deleted code may be in print, so only its owner or an admin may point it elsewhere.
		case !other.Deleted, !l.Custom, other.Owner != l.Owner && !c.Admin:
			return outcome(pb.Outcome_OUTCOME_TAKEN)
		}
	}
	if len(bucket.Links) > 0 {
		t.changed = append(t.changed, c.Key)
	}
	t.put(rowLinks, c.Key, &pb.Bucket{Links: []*pb.Link{l}})
	t.reindex(c.Key, nil, l, claim)
	return done
}

// claimed finds the link that has a claim.
func (t *txn) claimed(claim []byte) (p spot, found bool) {
	if claim == nil || !t.with(rowClaim, claim, func(position []byte) error { p.key = bytes.Clone(position[positionHead:]); return nil }) {
		return p, false
	}
	p.bucket = t.bucket(p.key)
	p.i = slices.IndexFunc(p.bucket.Links, func(l *pb.Link) bool { return bytes.Equal(link.Claim(link.Domain(p.key), l), claim) })
	return p, p.i >= 0
}

// repeat answers a request for l that has already made the link at p.
func (t *txn) repeat(p spot, l *pb.Link) *pb.Result {
	earlier := p.link()
	if l.Request != nil && bytes.Equal(earlier.Request, l.Request) {
		// A default expiry and a password's salt differ between two sendings of one request.
		differs := func(f pb.Field) bool { return f != pb.Field_FIELD_EXPIRY && f != pb.Field_FIELD_PASSWORD }
		if earlier.Revision == 0 && (slices.ContainsFunc(link.Difference(earlier, l).Fields, differs) || (earlier.PasswordHash == "") != (l.PasswordHash == "")) {
			return outcome(pb.Outcome_OUTCOME_KEY_MISUSED)
		}
		return t.withLink(pb.Outcome_OUTCOME_REPEATED, p)
	}
	if earlier.ExpiresAt != 0 && (l.ExpiresAt == 0 || l.ExpiresAt > earlier.ExpiresAt) {
		renewed := earlier.CloneVT()
		renewed.ExpiresAt = l.ExpiresAt
		t.revise(p, renewed, l.Owner, l.CreatedAt)
	}
	return t.withLink(pb.Outcome_OUTCOME_REUSED, p)
}

// find returns the link that a command is about, or else the command's result.
func (t *txn) find(s *pb.Subject) (spot, *pb.Result) {
	p := spot{key: s.Key, bucket: t.bucket(s.Key)}
	if p.i = link.Find(p.bucket.Links, s.Code); p.i < 0 {
		return p, outcome(pb.Outcome_OUTCOME_NOT_FOUND)
	}
	if !link.Allows(p.link(), s.Caller) {
		return p, outcome(pb.Outcome_OUTCOME_NOT_OWNER)
	}
	if len(s.IfMatch) > 0 && !slices.Contains(s.IfMatch, link.ETag(p.link())) {
		return p, outcome(pb.Outcome_OUTCOME_CHANGED)
	}
	return p, nil
}

// withID finds a link that has not been deleted.
func (r *rows) withID(key []byte, nonce uint32) (p spot, found bool) {
	p = spot{key: key, bucket: r.bucket(key)}
	p.i = withNonce(p.bucket, nonce)
	return p, p.i >= 0
}

func withNonce(b *pb.Bucket, nonce uint32) int {
	return slices.IndexFunc(b.Links, func(l *pb.Link) bool { return l.Nonce == nonce && !l.Deleted })
}

func updateLink(t *txn, u *pb.UpdateLink) *pb.Result {
	p, refusal := t.find(u.Subject)
	if refusal != nil {
		return refusal
	}
	l := link.Edited(p.link(), u.Edit)
	if l == nil {
		return nil
	}
	if !l.EqualVT(p.link()) {
		t.edit(p, l, u.Subject.Caller.User, u.At)
	}
	return t.withLink(pb.Outcome_OUTCOME_DONE, p)
}

// edit is revise for a change that someone asked for, after which a plain request no longer finds the link.
func (t *txn) edit(p spot, l *pb.Link, user string, at int64) {
	if l.Reusable {
		// Its code is in the slot of its reuse claim, so it cannot take up the other kind.
		l.Reusable, l.Request = false, nil
	}
	t.revise(p, l, user, at)
}

func deleteLink(t *txn, d *pb.DeleteLink) *pb.Result {
	p, refusal := t.find(d.Subject)
	if refusal != nil {
		return refusal
	}
	t.erase(p)
	return done
}

// erase deletes a link with all that is kept about it, and leaves a trace of who had the code.
func (t *txn) erase(p spot) {
	l := p.link()
	t.eraseClicks(clicksKey(p.key, l.Nonce))
	t.set(rowErased, p.key, nil)
	for _, revision := range keptRevisions(l) {
		t.delete(rowChange, changeKey(p.key, l.Nonce, revision))
	}
	t.replace(p, &pb.Link{Code: l.Code, Owner: l.Owner, Custom: l.Custom, Deleted: true})
}

func spendVisit(t *txn, id *pb.LinkID) *pb.Result {
	p, found := t.withID(id.Key, id.Nonce)
	switch {
	case !found:
		return outcome(pb.Outcome_OUTCOME_NOT_FOUND)
	case link.UsedUp(p.link()):
		return outcome(pb.Outcome_OUTCOME_USED_UP)
	case p.link().MaxVisits > 0:
		p.link().Visits++
		t.put(rowLinks, p.key, p.bucket)
		// From now on the caches can refuse visitors by themselves.
		if link.UsedUp(p.link()) {
			t.changed = append(t.changed, p.key)
		}
	}
	return done
}
