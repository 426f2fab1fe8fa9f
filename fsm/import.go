package fsm

import (
	"cmp"
	"slices"

	"hopring/internal/link"
	"hopring/internal/pb"
)

// maxSpellings bounds the links under one key, whose codes differ only in letter case.
const maxSpellings = 64

// importLink is createLink for a row of a file, which may be there already.
func importLink(t *txn, c *pb.CreateLink) *pb.Result {
	l, domain := c.Link, link.Domain(c.Key)
	if earlier, found := t.claimed(link.Claim(domain, l)); found && l.Request != nil {
		return t.importOver(earlier, c)
	} else if found {
		l.Reusable = false
	}
	p := spot{key: c.Key, bucket: t.bucket(c.Key)}
	if l.Request != nil && len(p.bucket.Links) > 0 {
		return outcome(pb.Outcome_OUTCOME_TAKEN)
	}
	if p.i = slices.IndexFunc(p.bucket.Links, func(other *pb.Link) bool { return !other.Deleted && other.Code == l.Code }); p.i >= 0 {
		return t.importOver(p, c)
	}
	for i, other := range p.bucket.Links {
		switch {
		case other.Owner != l.Owner && !c.Admin:
			return refuse("the code is taken")
		// An alias answers to this spelling already, and gives it up only to a link that came from the same place.
		case other.Custom && (!other.Imported || other.Owner != l.Owner) && !other.Deleted:
			return t.importOver(spot{p.key, p.bucket, i}, c)
		case other.Nonce == l.Nonce:
			l.Nonce++
		}
	}
	if len(p.bucket.Links) > 0 {
		t.changed = append(t.changed, c.Key)
	}
	links := append(slices.DeleteFunc(p.bucket.Links, (*pb.Link).GetDeleted), l)
	if len(links) > maxSpellings {
		return refuse("%d links have this code in other letter cases, which is the limit", maxSpellings)
	}
	// The first answers for the spellings that none has, and must not depend on the order of the rows.
	slices.SortFunc(links, func(a, b *pb.Link) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.Code, b.Code))
	})
	t.put(rowLinks, c.Key, &pb.Bucket{Links: links})
	if t.reindex(c.Key, nil, l, link.Claim(domain, l)); c.Import.Clicks > 0 {
		totals := t.newLedger(clicksKey(c.Key, l.Nonce), nil)
		totals.total, totals.tally.Owner = c.Import.Clicks, l.Owner
		t.save(totals)
	}
	return done
}

// importOver answers a row whose link exists.
func (t *txn) importOver(p spot, c *pb.CreateLink) *pb.Result {
	old, l := p.link(), c.Link
	result := &pb.Result{Outcome: pb.Outcome_OUTCOME_REPEATED, Link: &pb.Link{Code: old.Code}}
	switch {
	// Saying any more would let the caller test guesses at a protected link's destination.
	case old.Owner != l.Owner && !c.Admin:
		return refuse("the code is taken")
	case c.Import.Overwrite:
		edited := link.Edited(old, &pb.Edit{Fields: c.Import.Fields, Values: l})
		if edited == nil {
			return nil
		}
		if edited.Visits = max(old.Visits, l.Visits); !edited.EqualVT(old) {
			t.edit(p, edited, c.Import.User, c.Import.At)
			result.Outcome = pb.Outcome_OUTCOME_OVERWRITTEN
		}
	case old.Url != l.Url:
		return refuse("its link %s exists with another destination; --overwrite changes it", old.Code)
	case link.Stricter(l, old):
		return refuse("its link %s exists without the restrictions of this row; --overwrite adds them", old.Code)
	}
	return result
}

// Try returns what some commands would come to, and changes nothing.
func (s *Shard) Try(request *pb.TryRequest) (*pb.Answer, error) {
	index, t, answer := s.Applied().Index, s.store.begin(s.group), &pb.Answer{}
	defer t.batch.Close()
	for _, command := range request.Commands {
		result := s.run(t, command.CloneVT())
		if answer.Results = append(answer.Results, result); result == nil {
			return nil, errNewer
		}
	}
	return answer, s.checkRead(&t.rows, index)
}
