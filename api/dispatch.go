package api

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/valyala/fasthttp"

	"hopring/internal/link"
)

// handle sends a request to the redirect path, the console or the REST routes.
func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	kind := kindRedirect
	defer func() {
		if fault := recover(); fault != nil {
			ctx.Response.Reset()
			writeProblem(ctx, s.refusal(ctx, fmt.Errorf("panic: %v\n%s", fault, debug.Stack())))
		}
		s.metrics.observe(kind, ctx.Response.StatusCode(), time.Since(ctx.Time()))
	}()
	if s.draining.Load() {
		ctx.SetConnectionClose()
	}
	// Path() would decode it and collapse its slashes.
	path := ctx.URI().PathOriginal()
	if ctx.IsGet() || ctx.IsHead() || isForm(ctx) {
		if !isOwn(path) {
			s.redirect(ctx, path, pageExpired)
			return
		}
		if code, found := bytes.CutPrefix(path, []byte(servicePath)); found {
			s.redirect(ctx, code, pageNotFound)
			return
		}
	}
	kind = kindAPI
	if bytes.HasPrefix(path, []byte("/-/")) {
		kind = kindOperations
	}
	if name, isConsole := consoleName(ctx, string(path)); isConsole {
		serveConsole(ctx, name)
	} else if !s.crossOrigin(ctx) {
		s.routes.serve(ctx, string(path))
		compressJSON(ctx)
	}
}

func isOwn(path []byte) bool {
	for _, own := range link.OwnPaths {
		if len(path) >= len(own) && string(path[:len(own)]) == own {
			return true
		}
	}
	return false
}
