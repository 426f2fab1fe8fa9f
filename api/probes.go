package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

func (r rest) probeRoutes() {
	for path, check := range map[string]func(context.Context) error{
		"healthy":  func(context.Context) error { return nil },
		"ready":    func(context.Context) error { return r.node.Ready() },
		"writable": r.node.Writable,
	} {
		register(r, anyone, "GET /-/"+path, huma.Operation{Hidden: true}, func(ctx context.Context, _ *nothing) (*document, error) {
			if err := check(ctx); err != nil {
				return nil, problem(http.StatusServiceUnavailable, err.Error())
			}
			return &document{"text/plain; charset=utf-8", []byte("ok\n")}, nil
		})
	}
	register(r, admins, "GET /-/metrics", huma.Operation{Hidden: true}, r.metrics.serve)
}
