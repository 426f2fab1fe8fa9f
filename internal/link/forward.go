package link

import (
	"bytes"
	"slices"
	"strings"
)

// Redirect is a Location, prepared so that a visitor's query can be added without parsing it again.
type Redirect struct {
	location string
	// fragment is where the fragment starts, or the length if there is none.
	fragment int
	// joiner goes before the first added pair; zero if none is needed.
	joiner byte
	// forward is false too for the schemes that take no query from visitors.
	forward bool
	// keys are the owner's query keys, decoded and sorted.
	keys []string
}

// NewRedirect prepares the Location of a destination. Unless forward is set, visitors' queries are dropped.
func NewRedirect(location string, forward bool) Redirect {
	scheme := before(location, ":")
	head := before(location, "#")
	r := Redirect{
		location: location,
		fragment: len(head),
		forward:  forward && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http")),
	}
	_, query, hasQuery := strings.Cut(head, "?")
	switch {
	case !hasQuery:
		r.joiner = '?'
	case query != "" && !strings.HasSuffix(query, "&"):
		r.joiner = '&'
	}
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		key := before(pair, "=")
		if strings.Contains(key, "%") {
			key = string(AppendUnescaped(nil, key))
		}
		r.keys = append(r.keys, key)
	}
	slices.Sort(r.keys)
	return r
}

// Location returns the header for a visitor with no query.
func (r *Redirect) Location() string { return r.location }

// Size is about how many bytes of memory r holds.
func (r *Redirect) Size() int { return len(r.location) + 16*cap(r.keys) }

// Append appends the Location for a visitor who came with query.
func (r *Redirect) Append(dst, query []byte) []byte {
	if len(query) == 0 || !r.forward {
		return append(dst, r.location...)
	}
	dst = append(dst, r.location[:r.fragment]...)
	joiner := r.joiner
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		if len(pair) == 0 {
			continue
		}
		// The spare end of dst holds the decoded key for a moment.
		key, _, _ := bytes.Cut(pair, []byte("="))
		end := len(dst)
		dst = AppendUnescaped(dst, key)
		owned := r.hasKey(dst[end:])
		dst = dst[:end]
		if owned {
			continue
		}
		if joiner != 0 {
			dst = append(dst, joiner)
		}
		dst, joiner = appendEscaped(dst, pair), '&'
	}
	return append(dst, r.location[r.fragment:]...)
}

func (r *Redirect) hasKey(key []byte) bool {
	_, found := slices.BinarySearchFunc(r.keys, key, func(have string, key []byte) int {
		switch {
		case have < string(key):
			return -1
		case have > string(key):
			return 1
		}
		return 0
	})
	return found
}

// AppendUnescaped percent-decodes s as browsers do: a malformed escape stays as it is, and so does a plus.
func AppendUnescaped[T string | []byte](dst []byte, s T) []byte {
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) {
			if hi, lo := unhex(s[i+1]), unhex(s[i+2]); hi >= 0 && lo >= 0 {
				c = byte(hi<<4 | lo)
				i += 2
			}
		}
		dst = append(dst, c)
	}
	return dst
}

func unhex(c byte) int {
	switch lower := c | 0x20; {
	case '0' <= c && c <= '9':
		return int(c - '0')
	case 'a' <= lower && lower <= 'f':
		return int(lower-'a') + 10
	}
	return -1
}
