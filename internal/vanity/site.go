package vanity

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"hopring/internal/clicks"
	"hopring/internal/link"
	"hopring/internal/pb"
)

// Marks stand in a prepared Location for what the request decides. A visitor's query cannot bring one, since it is escaped.
const (
	markCode = "\x00"
	// markSegment is the code as one more segment of the target, if there is one.
	markSegment = "\x01"
)

// Why a request to a site leads nowhere.
var (
	ErrNoPath  = errors.New("the live file has no such path")
	ErrNoCode  = errors.New("the registration code is missing; it goes between the host and the path")
	ErrBadCode = errors.New("a registration code is up to 200 letters, digits and - _ . and not only dots")
	ErrNotLive = errors.New("this host was released once, and is not in a live file now")
)

// Site is one host, ready for visitors.
type Site struct {
	NeedsCode bool
	// slash is the one that the target ends in, if it does.
	slash   string
	entries map[string]*Entry
}

// Entry is one path of a site.
type Entry struct {
	// Clicks names the path for counting, and for a visitor's lot.
	Clicks clicks.Link
	// Verdict is for the blocklist to remember what it found.
	Verdict atomic.Uint64
	Line    uint32
	site    *Site
	// plain is where a path without a split leads. One with a split has a redirect for each variant.
	plain     link.Redirect
	Variants  []*pb.Variant
	redirects []link.Redirect
}

// compile prepares an environment's sites, by host.
func compile(e *pb.Environment, subdomains []string, paths []*pb.VanityPath) map[string]*Site {
	target := strings.TrimRight(e.Target, "/")
	byHost, bySubdomain := map[string]*Site{}, map[string]*Site{}
	for _, subdomain := range subdomains {
		s := &Site{NeedsCode: !slices.Contains(e.NoCode, subdomain), slash: e.Target[len(target):], entries: map[string]*Entry{}}
		byHost[Host(e, subdomain)], bySubdomain[subdomain] = s, s
	}
	prepare := func(v *pb.Variant) link.Redirect {
		location := strings.ReplaceAll(link.Location(v.To), placeholder, markCode)
		if location == "?" {
			location = target + markSegment
		} else if strings.HasPrefix(location, "?") {
			location = target + markSegment + location
		}
		return link.NewRedirect(location, true)
	}
	entries := make([]Entry, len(paths))
	for i, p := range paths {
		entry := &entries[i]
		entry.site, entry.Line, entry.Clicks = bySubdomain[p.Subdomain], p.Line, clicks.VanityPath(e.Id, p.Subdomain+"/"+p.Path)
		_, folded, _ := strings.Cut(entry.Clicks.Key, "/")
		if entry.site.entries[folded] = entry; p.Variants[0].Name == "" {
			entry.plain = prepare(p.Variants[0])
			continue
		}
		for _, v := range p.Variants {
			entry.Variants, entry.redirects = p.Variants, append(entry.redirects, prepare(v))
		}
	}
	return byHost
}

// Find returns the entry for a path as link.AppendCode gives it, and the part of it that is the registration code.
// It works in scratch, and allocates nothing.
func (s *Site) Find(path []byte, scratch *[]byte) (entry *Entry, code []byte, err error) {
	if s == nil {
		return nil, nil, ErrNotLive
	}
	lookUp := func(path []byte) *Entry {
		*scratch = link.AppendFolded((*scratch)[:0], path)
		return s.entries[string(*scratch)]
	}
	code, rest, nested := bytes.Cut(path, []byte("/"))
	// A lone segment that is a path is not also a code for the site's own address.
	if !s.NeedsCode || !nested {
		if entry = lookUp(path); entry != nil && s.NeedsCode {
			return nil, nil, ErrNoCode
		} else if entry != nil {
			return entry, nil, nil
		}
	}
	switch entry = lookUp(rest); {
	// Or any typing mistake, and what browsers ask for unbidden, would be a code for the site's own address.
	case !nested && (!s.NeedsCode || string(code) == "favicon.ico" || string(code) == "robots.txt"):
	case entry != nil && isCode(code):
		return entry, code, nil
	case entry != nil:
		return nil, nil, ErrBadCode
	case lookUp(path) != nil:
		return nil, nil, ErrNoCode
	}
	return nil, nil, ErrNoPath
}

// Has reports whether a site, which may be nil, has a path.
func (s *Site) Has(path string) bool { return s != nil && s.entries[fold(path)] != nil }

// Name returns the subdomain and the path.
func (e *Entry) Name() string { return e.Clicks.Code }

// Redirect returns the way to one of the entry's variants or, for nil, to its only destination.
func (e *Entry) Redirect(variant *pb.Variant) *link.Redirect {
	if variant == nil {
		return &e.plain
	}
	return &e.redirects[slices.Index(e.Variants, variant)]
}

// Fill appends a Location that came from one of the entry's redirects, with the code in its places.
func (e *Entry) Fill(dst, location, code []byte) []byte {
	if head, rest, found := bytes.Cut(location, []byte(markSegment)); found {
		if dst, location = append(dst, head...), rest; len(code) > 0 {
			dst = append(append(dst, '/'), code...)
		} else {
			dst = append(dst, e.site.slash...)
		}
	}
	for {
		head, rest, found := bytes.Cut(location, []byte(markCode))
		if dst = append(dst, head...); !found {
			return dst
		}
		dst, location = append(dst, code...), rest
	}
}

// Locations returns everywhere that the entry can lead, with some code.
func (e *Entry) Locations() (all []string) {
	redirects := e.redirects
	if redirects == nil {
		redirects = []link.Redirect{e.plain}
	}
	for _, r := range redirects {
		all = append(all, string(e.Fill(nil, []byte(r.Location()), []byte("code"))))
	}
	return all
}
