package api

import (
	"errors"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"hopring/internal/pb"
)

// access is who may use a route.
type access int

const (
	anyone access = iota
	admins
)

var (
	errNoKey  = errors.New("this needs an API key; send the header Authorization: Bearer KEY")
	errBadKey = errors.New("this cluster does not know that API key; the first admin's is HOPRING_ADMIN_KEY, or in DIR/admin.key")
)

// guard runs before a request's body is parsed, so a stranger costs little and learns nothing.
func (s *Server) guard(who access) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		e, _ := ctx.(*exchange)
		e.ctx.Response.Header.SetCanonical(headerCacheControl, noStore)
		if who != anyone {
			var err error
			if e.caller, err = s.authenticate(e.Header(fasthttp.HeaderAuthorization)); err != nil {
				writeProblem(e.ctx, s.problemFor(err))
				return
			}
			e.view, _ = s.node.View()
		}
		next(ctx)
	}
}

func (s *Server) authenticate(authorization string) (*pb.Caller, error) {
	scheme, key, _ := strings.Cut(authorization, " ")
	if key = strings.TrimSpace(key); key == "" || !strings.EqualFold(scheme, "Bearer") {
		return nil, errNoKey
	}
	view, err := s.node.View()
	if err != nil {
		return nil, err
	}
	if caller := view.Caller(key); caller != nil {
		return caller, nil
	}
	return nil, errBadKey
}
