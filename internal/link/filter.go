package link

import (
	"bytes"
	"slices"

	"hopring/internal/pb"
)

// TermSize is the length of a term. Terms may collide, since Passes has the last word.
const TermSize = 6

// Term names one list of links, newest first.
type Term [TermSize]byte

func term(parts ...string) Term {
	sum := digest(parts...)
	return Term(sum[:])
}

var everything = term("all")

// Terms returns the lists that a link is in, but for one that its claim stands for.
func Terms(domain string, l *pb.Link) []Term {
	if l == nil || l.Deleted {
		return nil
	}
	terms := append(make([]Term, 0, 4), everything, term("owner", l.Owner))
	if !l.Reusable {
		terms = append(terms, term("url", l.Url))
	}
	if domain != "" {
		terms = append(terms, term("domain", domain))
	}
	for _, tag := range l.Tags {
		terms = append(terms, term("tag", tag, ""), term("tag", tag, l.Owner))
	}
	return terms
}

// BestTerm returns a list, as short as can be told, that has every link that passes f.
func BestTerm(f *pb.Filter) Term {
	switch {
	case f.GetUrl() != "":
		return term("url", f.Url)
	case f.GetTag() != "":
		return term("tag", f.Tag, f.Owner)
	case f.GetOwner() != "":
		return term("owner", f.Owner)
	case f.GetDomain() != "":
		return term("domain", *f.Domain)
	}
	return everything
}

// Passes reports whether a link is one that f asks for.
func Passes(f *pb.Filter, domain string, l *pb.Link) bool {
	switch {
	case f.Owner != "" && f.Owner != l.Owner, f.Url != "" && f.Url != l.Url,
		f.Tag != "" && !slices.Contains(l.Tags, f.Tag), f.Domain != nil && *f.Domain != domain:
		return false
	case f.Text == "", f.TextKey != nil && bytes.Equal(f.TextKey, Key(domain, l.Code)):
		return true
	}
	var text []byte
	for _, part := range append([]string{l.Code, l.Url, l.Title}, l.Tags...) {
		text = append(AppendFolded(text, []byte(part)), 0)
	}
	return bytes.Contains(text, []byte(f.Text))
}
