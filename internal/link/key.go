package link

import (
	"bytes"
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

// Fit says how well a link answers to a code under its key: 2 in its own spelling, 1 if it is an alias, and else 0. The first of the best is taken.
func Fit[T string | []byte](own string, custom bool, code T) int {
	switch {
	case own == string(code):
		return 2
	case custom:
		return 1
	}
	return 0
}

// Find returns the position in a bucket of the link that answers to code, or -1.
func Find[T string | []byte](links []*pb.Link, code T) int {
	found, best := -1, 0
	for i, l := range links {
		if fit := Fit(l.Code, l.Custom, code); fit > best && !l.Deleted {
			found, best = i, fit
		}
	}
	return found
}
