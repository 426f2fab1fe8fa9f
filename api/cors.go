package api

import (
	"slices"

	"github.com/valyala/fasthttp"
)

// crossOrigin lets the pages of cors_origins read the answer, and reports whether the request was only asking that.
func (s *Server) crossOrigin(ctx *fasthttp.RequestCtx) (answered bool) {
	origin := string(ctx.Request.Header.Peek(fasthttp.HeaderOrigin))
	view, err := s.node.View()
	if origin == "" || err != nil {
		return false
	}
	h := &ctx.Response.Header
	h.Set(fasthttp.HeaderVary, fasthttp.HeaderOrigin)
	if origins := view.Settings.CORSOrigins; !slices.Contains(origins, origin) && !slices.Contains(origins, "*") {
		return false
	}
	h.Set(fasthttp.HeaderAccessControlAllowOrigin, origin)
	h.Set(fasthttp.HeaderAccessControlExposeHeaders, "ETag, Retry-After")
	if !ctx.IsOptions() {
		return false
	}
	h.Set(fasthttp.HeaderAccessControlAllowMethods, "GET, POST, PUT, PATCH, DELETE")
	h.Set(fasthttp.HeaderAccessControlAllowHeaders, "Authorization, Content-Type, Idempotency-Key, If-Match")
	h.Set(fasthttp.HeaderAccessControlMaxAge, "600")
	ctx.SetStatusCode(fasthttp.StatusNoContent)
	return true
}
