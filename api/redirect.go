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
	v.request = request{ctx, view, s.cfg.Countries}
	if rate := view.Settings.Redirects; rate.Count > 0 {
		if err := s.limits.redirects.Take(rate, v.network()); err != nil {
			s.turnAway(ctx, err)
			return
		}
	}

	domain := v.domain()
	if v.code = link.AppendCode(v.code[:0], path); len(v.code) == 0 && domain.Root != nil {
		v.fallBack(domain.Root, pageNotFound)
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
		s.send(v, target, &target.Redirect)
	}
}

// send redirects, and counts the click.
func (s *Server) send(v *visit, target *resolve.Target, to *link.Redirect) {
	ctx, status := v.ctx, target.Status
	// ctx.Redirect would parse the destination and write it out again.
	v.text = to.Append(v.text[:0], ctx.URI().QueryString())
	ctx.Response.Header.SetCanonical(headerLocation, v.text)
	switch {
	case ctx.IsPost():
		status = fasthttp.StatusSeeOther // With 307 or 308, the browser would post the password to the destination.
	case status == fasthttp.StatusMovedPermanently || status == fasthttp.StatusPermanentRedirect:
		life := permanentFor.Milliseconds()
		if target.ExpiresAt != 0 {
			life = min(life, target.ExpiresAt-ctx.Time().UnixMilli())
		}
		v.text = strconv.AppendInt(append(v.text[:0], "private, max-age="...), life/1000, 10)
		ctx.Response.Header.SetCanonical(headerCacheControl, v.text)
	}
	ctx.SetStatusCode(status)
	if !ctx.IsHead() {
		s.node.Click(target)
	}
	s.metrics.redirects[target.Shard()].Add(1)
}

// domain returns the registered domain that the Host header names, or else the default one.
func (v *visit) domain() *pb.Domain {
	if v.view.Sizes().Domains == 0 {
		return v.view.Domain("")
	}
	host := v.ctx.Host() // fasthttp has lower-cased it.
	if colon := bytes.LastIndexByte(host, ':'); colon > bytes.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	host = bytes.TrimSuffix(host, []byte("."))
	if d := v.view.Domain(unsafe.String(unsafe.SliceData(host), len(host))); d != nil {
		return d
	}
	return v.view.Domain("")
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
