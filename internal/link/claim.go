package link

import (
	"crypto/sha256"

	"hopring/internal/pb"
)

// ReuseSize is the length of a plain request's claim. That starts with the term of its destination,
// so the claim does for the link's place in that list too, which spares a create one of its three random writes.
const ReuseSize = TermSize + 10

// Claim returns the digest by which a repeat of the request that made l finds
// it, or nil if it needs none: a repeat with an alias finds the link by that.
// A link with a claim has a code in the claim's slot, so one shard holds both.
func Claim(domain string, l *pb.Link) []byte {
	switch {
	case l.Reusable:
		url, whose := term("url", l.Url), digest("reuse", l.Owner, domain, l.Url)
		return append(append(make([]byte, 0, ReuseSize), url[:]...), whose[:ReuseSize-TermSize]...)
	case l.Custom:
		return nil
	}
	return l.Request
}

// Request returns the digest of an owner's Idempotency-Key, or nil if there is none.
func Request(owner, idempotencyKey string) []byte {
	if idempotencyKey == "" {
		return nil
	}
	sum := digest("request", owner, idempotencyKey)
	return sum[:]
}

// digest is 96 bits, enough that nobody can aim at another's.
func digest(parts ...string) [12]byte {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	return [12]byte(sum[:])
}
