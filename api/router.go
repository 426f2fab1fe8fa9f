package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"hopring/internal/link"
)

// router is huma's adapter for fasthttp. The ready-made one needs Fiber, and
// fasthttpadaptor hands out strings that the next request overwrites.
type router struct{ routes []route }

type route struct {
	op *huma.Operation
	// segments of the path; one in braces is a parameter.
	segments []string
	handler  func(huma.Context)
}

func (r *router) Handle(op *huma.Operation, handler func(huma.Context)) {
	r.routes = append(r.routes, route{op, strings.Split(op.Path, "/"), handler})
}

// ServeHTTP is in huma's interface, but nothing here speaks net/http.
func (*router) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusNotImplemented)
}

func (r *router) serve(ctx *fasthttp.RequestCtx, path string) {
	method := string(ctx.Method())
	if method == http.MethodHead {
		method = http.MethodGet
	}
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	var allowed []string
	for i := range r.routes {
		route := &r.routes[i]
		if !slices.EqualFunc(route.segments, segments, func(want, got string) bool { return want == got || isParameter(want) }) {
			continue
		}
		if route.op.Method == method {
			route.handler(&exchange{request: request{ctx: ctx}, route: route, segments: segments})
			return
		}
		allowed = append(allowed, route.op.Method)
	}
	if !isOwn([]byte(path)) {
		allowed = append(allowed, http.MethodGet, http.MethodHead)
	}
	if len(allowed) == 0 {
		writeProblem(ctx, problem(http.StatusNotFound, "there is no such route; /api/v1/openapi.json lists them, and a / in a code is written %2F"))
		return
	}
	ctx.Response.Header.Set(fasthttp.HeaderAllow, strings.Join(allowed, ", "))
	writeProblem(ctx, problem(http.StatusMethodNotAllowed, "this path takes "+strings.Join(allowed, ", ")))
}

func isParameter(segment string) bool { return strings.HasPrefix(segment, "{") }

func (e *exchange) Param(name string) string {
	for i, segment := range e.route.segments {
		if isParameter(segment) && segment[1:len(segment)-1] == name {
			return string(link.AppendUnescaped(nil, e.segments[i]))
		}
	}
	return ""
}
