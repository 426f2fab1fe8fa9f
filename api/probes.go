package api

import (
	"bytes"
	"context"
	"net/http"
	"runtime/pprof"
	"time"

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
	register(r, admins, "GET /-/profile", huma.Operation{Hidden: true}, r.profile)
}

// profile answers with a CPU profile for `go tool pprof`.
func (s *Server) profile(_ context.Context, in *struct {
	Seconds int `query:"seconds" default:"10" minimum:"1" maximum:"60"`
}) (*document, error) {
	var profile bytes.Buffer
	if pprof.StartCPUProfile(&profile) != nil {
		return nil, problem(http.StatusConflict, "another profile is being taken; try again when it is done")
	}
	select {
	case <-time.After(time.Duration(in.Seconds) * time.Second):
	case <-s.ctx.Done():
	}
	pprof.StopCPUProfile()
	return &document{"application/octet-stream", profile.Bytes()}, nil
}
