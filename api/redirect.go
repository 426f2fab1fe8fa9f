package api

import (
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"hopring/internal/link"
)

var (
	headerLocation     = []byte(fasthttp.HeaderLocation)
	headerCacheControl = []byte(fasthttp.HeaderCacheControl)
	noStore            = []byte("private, no-store")
)

// scratch is the working memory of one redirect.
type scratch struct{ code, key, location []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *Server) redirect(ctx *fasthttp.RequestCtx, path []byte) {
	m, _ := scratches.Get().(*scratch)
	defer scratches.Put(m)
	ctx.Response.Header.SetCanonical(headerCacheControl, noStore)

	m.code = link.AppendCode(m.code[:0], path)
	if len(m.code) == 0 || len(m.code) > link.MaxAlias*utf8.UTFMax {
		pageNotFound.write(ctx)
		return
	}
	m.key = link.AppendKey(m.key[:0], "", m.code)
	now := ctx.Time()
	target, err := s.node.Resolve(m.key, m.code, now)
	switch {
	case errors.Is(err, link.ErrNotFound):
		pageNotFound.write(ctx)
	case err != nil:
		pageUnavailable.write(ctx)
	case link.Expired(target.ExpiresAt, now.UnixMilli()):
		pageExpired.write(ctx)
	default:
		// ctx.Redirect would parse the destination and write it out again.
		m.location = target.Redirect.Append(m.location[:0], ctx.URI().QueryString())
		ctx.Response.Header.SetCanonical(headerLocation, m.location)
		ctx.SetStatusCode(fasthttp.StatusFound)
		if ctx.IsGet() {
			s.node.Click(target)
		}
		s.metrics.redirects[target.Shard()].Add(1)
	}
}
