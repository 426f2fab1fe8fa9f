package api

import (
	"bytes"
	"errors"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/valyala/fasthttp"

	"hopring/internal/clicks"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/resolve"
)

// permanentFor bounds how long a browser keeps a 301 or 308, so that an edit or a block still reaches it.
const permanentFor = time.Hour

var (
	headerLocation     = []byte(fasthttp.HeaderLocation)
	headerCacheControl = []byte(fasthttp.HeaderCacheControl)
	noStore            = []byte("private, no-store")
)

// visit is one request for a link, with its working memory.
type visit struct {
	request
	code, key, text []byte
	block           [16]byte
}

var visits = sync.Pool{New: func() any { return new(visit) }}

func (s *Server) redirect(ctx *fasthttp.RequestCtx, path []byte, expired page) {
	ctx.Response.Header.SetCanonical(headerCacheControl, noStore)
	view, err := s.node.View()
	if err != nil {
		pageUnavailable.write(ctx)
		return
	}
	v, _ := visits.Get().(*visit)
	defer visits.Put(v)
	v.request = request{ctx, view, s.node.Countries()}
	if rate := view.Settings.Redirects; rate.Count > 0 {
		if err := s.limits.redirects.Take(rate, v.network()); err != nil {
			s.turnAway(ctx, err)
			return
		}
	}

	host := v.host()
	v.code = link.AppendCode(v.code[:0], path)
	if site, isVanity := view.Hosts.Site(host); isVanity {
		s.redirectVanity(v, site)
		return
	}
	domain := view.Domain(host)
	if domain == nil {
		domain = view.Domain("")
	}
	if len(v.code) == 0 && domain.Root != nil {
		v.fallBack(domain.Root, pageNotFound)
		return
	}
	if len(path) <= 1 && domain.Name == "" {
		v.fallBack(&pb.Target{Url: consolePath}, pageNotFound)
		return
	}
	var target *resolve.Target
	if err = link.ErrNotFound; len(v.code) > 0 && len(v.code) <= link.MaxAlias*utf8.UTFMax {
		v.key = link.AppendKey(v.key[:0], domain.Name, v.code)
		target, err = s.node.Resolve(v.key, v.code, ctx.Time())
	}
	switch {
	case errors.Is(err, link.ErrNotFound):
		v.fallBack(domain.NotFound, pageNotFound)
	case err != nil:
		pageUnavailable.write(ctx)
	case target.Blocked(view):
		pageBlocked.write(ctx)
	case target.Gone:
		pageGone.write(ctx)
	case link.Expired(target.ExpiresAt, ctx.Time().UnixMilli()):
		v.fallBack(domain.Expired, expired)
	case target.Personal != nil:
		s.redirectPersonally(v, target)
	default:
		s.send(v, target, &target.Redirect, "")
	}
}

// send redirects to one of a link's destinations.
func (s *Server) send(v *visit, target *resolve.Target, to *link.Redirect, variant string) {
	if target.Status == fasthttp.StatusMovedPermanently || target.Status == fasthttp.StatusPermanentRedirect {
		life := permanentFor.Milliseconds()
		if target.ExpiresAt != 0 {
			life = min(life, target.ExpiresAt-v.ctx.Time().UnixMilli())
		}
		v.text = strconv.AppendInt(append(v.text[:0], "private, max-age="...), life/1000, 10)
		v.ctx.Response.Header.SetCanonical(headerCacheControl, v.text)
	}
	v.text = to.Append(v.text[:0], v.ctx.URI().QueryString())
	s.leave(v, target.Status, &target.Clicks, variant)
	s.metrics.redirects[target.Shard()].Add(1)
}

// leave sends the visitor to the Location in v.text, and counts the click.
func (s *Server) leave(v *visit, status int, clicked *clicks.Link, variant string) {
	ctx := v.ctx
	// ctx.Redirect would parse the destination and write it out again.
	ctx.Response.Header.SetCanonical(headerLocation, v.text)
	if ctx.IsPost() {
		status = fasthttp.StatusSeeOther // With 307 or 308, the browser would post the password to the destination.
	}
	ctx.SetStatusCode(status)
	if !ctx.IsHead() {
		s.node.Click(&clicks.Click{
			Link: clicked, At: ctx.Time().UnixMilli(), Address: v.address(), Country: v.countryHeader(), LooksAhead: v.looksAhead(),
			Agent: ctx.UserAgent(), Referrer: ctx.Referer(), Variant: variant,
		})
	}
}

// host returns the name in the Host header, which is good only during the request.
func (v *visit) host() string {
	host := v.ctx.Host() // fasthttp has lower-cased it.
	if colon := bytes.LastIndexByte(host, ':'); colon > bytes.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	host = bytes.TrimSuffix(host, []byte("."))
	return unsafe.String(unsafe.SliceData(host), len(host))
}

// fallBack sends a visitor to the domain's destination for their case, or if there is none shows a page.
func (v *visit) fallBack(to *pb.Target, otherwise page) {
	if to == nil || v.view.Blocking(link.Host(link.Location(to))) != "" {
		otherwise.write(v.ctx)
		return
	}
	v.ctx.Response.Header.Set(fasthttp.HeaderLocation, link.Location(to))
	v.ctx.SetStatusCode(fasthttp.StatusFound)
}
