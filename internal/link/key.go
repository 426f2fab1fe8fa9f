package link

import (
	"bytes"
	"crypto/sha256"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/pb"
)

// Key returns the key of a code: what it shares with its spellings in other letter cases.
func Key(domain, code string) []byte {
	return AppendKey(make([]byte, 0, len(domain)+1+len(code)), domain, []byte(code))
}

// AppendKey appends the key of a code that is in NFC.
func AppendKey(dst []byte, domain string, code []byte) []byte {
	return AppendFolded(append(append(dst, domain...), 0), code)
}

// Domain returns the domain of a key; the default domain's is empty.
func Domain(key []byte) string {
	domain, _, _ := bytes.Cut(key, []byte{0})
	return string(domain)
}

// AppendFolded appends s in lower case.
func AppendFolded(dst, s []byte) []byte {
	for len(s) > 0 {
		c := s[0]
		if c < utf8.RuneSelf {
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			dst, s = append(dst, c), s[1:]
			continue
		}
		// Going through upper case joins letters with two small forms, such as σ and ς.
		r, size := utf8.DecodeRune(s)
		// Keyboards and apps add or drop an emoji's invisible selector at will.
		if s = s[size:]; r != '\uFE0E' && r != '\uFE0F' {
			dst = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
		}
	}
	return dst
}

// AppendCode appends the code that a visitor's path asks for: decoded, in NFC,
// and without the leading slash or what a sentence left on the end.
func AppendCode(dst, path []byte) []byte {
	start := len(dst)
	dst = AppendUnescaped(dst, bytes.TrimPrefix(path, []byte("/")))
	if code := dst[start:]; !isASCII(code) && norm.NFC.QuickSpan(code) < len(code) {
		dst = append(dst[:start], norm.NFC.Bytes(code)...)
	}
	// After NFC, which turns the Greek question mark into a semicolon.
	for len(dst) > start && isTrailing(dst[len(dst)-1]) {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func isTrailing(c byte) bool {
	switch c {
	case '/', '.', ',', ';', ':', '!', ')', ']', '>', '\'', '"':
		return true
	}
	return false
}

// Find returns the position in a bucket of the link that answers to code, or -1.
func Find[T string | []byte](links []*pb.Link, code T) int {
	found := -1
	for i, l := range links {
		switch {
		case l.Deleted:
		case l.Code == string(code):
			return i
		case l.Custom && found < 0:
			found = i
		}
	}
	return found
}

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
