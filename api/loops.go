package api

import (
	"bytes"
	"context"
	"errors"
	paths "path"
	"slices"
	"strings"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/vanity"
	"hopring/node"
)

// maxHops is how many of our own links one link may lead through, over all its branches.
const maxHops = 20

var dots = strings.NewReplacer("%2e", ".", "%2E", ".")

// walk follows destinations through the cluster's own domains, looking for a way back.
type walk struct {
	*exchange
	server *Server
	ctx    context.Context
	// known holds the links that have been read, nil if there is none, and those about to be made.
	known map[string]*pb.Link
	// origins are the host, port and path of base_url and of the request, once they have been read.
	origins [][3]string
}

func (s *Server) newWalk(ctx context.Context) *walk {
	return &walk{exchange: exchangeOf(ctx), server: s, ctx: ctx}
}

// refuseLoops leaves a fault in each creation that would lead back to itself, through the earlier ones too.
func (w *walk) refuseLoops(creations []*node.Creation) {
	for _, c := range creations {
		// Nothing can lead to a code that is yet to be drawn.
		if c.Err != nil || c.Link.Code == "" {
			continue
		}
		key := link.Key(c.Domain, c.Link.Code)
		if c.Err = w.check(key, c.Link); c.Err == nil && len(creations) > 1 {
			w.remember(key, c.Link)
		}
	}
}

func (w *walk) remember(key []byte, l *pb.Link) {
	if w.known == nil {
		w.known = map[string]*pb.Link{}
	}
	w.known[string(key)] = l
}

// check refuses l if its destinations lead back to key.
func (w *walk) check(key []byte, l *pb.Link) error {
	ahead, seen := link.Locations(l), map[string]bool{}
	for len(ahead) > 0 {
		next, code := w.ownLink(ahead[0])
		if entry := w.vanityEntry(ahead[0]); entry != nil && !seen[entry.Clicks.Key] {
			ahead, seen[entry.Clicks.Key] = append(ahead, entry.Locations()...), true
		}
		if ahead = ahead[1:]; next == nil || seen[string(next)] {
			continue
		}
		if bytes.Equal(next, key) {
			return link.Invalid("long_url", "this link would lead back to itself, so visitors would loop; give the final destination")
		}
		if seen[string(next)] = true; len(seen) > maxHops {
			return link.Invalid("long_url", "this link would lead through more than %d other short links; give the final destination", maxHops)
		}
		found, known := w.known[string(next)]
		if !known {
			stored, err := w.server.node.Get(w.ctx, &pb.Subject{Key: next, Code: code, Caller: &pb.Caller{Admin: true}})
			if err != nil && !errors.Is(err, link.ErrNotFound) {
				return err
			}
			found = stored.Link
			w.remember(next, found)
		}
		// Following another's password link would let the caller test guesses at its destination. Its form ends any loop.
		if found != nil && (found.PasswordHash == "" || link.Allows(found, w.caller)) {
			ahead = append(ahead, link.Locations(found)...)
		}
	}
	return nil
}

func (w *walk) vanityEntry(location string) *vanity.Entry {
	host, _, path := link.Split(location)
	site, _ := w.view.Hosts.Site(host)
	if site == nil {
		return nil
	}
	entry, _, _ := site.Find(link.AppendCode(nil, []byte(path)), new([]byte))
	return entry
}

// ownLink returns the key and code that a Location asks this cluster for, or nil if it leads elsewhere.
func (w *walk) ownLink(location string) (key []byte, code string) {
	host, port, path := link.Split(location)
	if host == "" {
		return nil, ""
	}
	if w.view.Domain(host) == nil {
		// The default domain is known only as base_url, from imports, and as the host that this request came to.
		isDefault := slices.Contains(w.view.Cluster.Adopted, host) && usual(port) == ""
		for _, own := range w.ownOrigins() {
			if host != own[0] || usual(port) != usual(own[1]) {
				continue
			}
			if rest, under := strings.CutPrefix(clean(path), own[2]); under {
				isDefault, path = true, rest
				break
			}
		}
		if host = ""; !isDefault {
			return nil, ""
		}
	}
	code = string(link.AppendCode(nil, []byte(strings.TrimPrefix(clean(path), servicePath))))
	return link.Key(host, code), code
}

func (w *walk) ownOrigins() [][3]string {
	if w.origins == nil {
		for _, origin := range []string{w.view.Settings.BaseURL, w.askedOrigin()} {
			host, port, path := link.Split(origin)
			w.origins = append(w.origins, [3]string{host, port, path})
		}
	}
	return w.origins
}

// clean resolves a path's dots as a browser would.
func clean(path string) string { return paths.Clean("/" + dots.Replace(path)) }

// usual makes the ports of HTTP and HTTPS one, since one usually leads to the other.
func usual(port string) string {
	if port == "443" {
		return ""
	}
	return port
}
