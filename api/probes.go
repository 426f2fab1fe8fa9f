package api

import (
	"bytes"
	"context"
	"net/http"
	"runtime/pprof"
	"time"
)

func (r rest) probeRoutes() {
	for path, check := range map[string]func(context.Context) error{
		"healthy":  func(context.Context) error { return nil },
		"ready":    func(context.Context) error { return r.node.Ready() },
		"writable": r.node.Writable,
	} {
		register(r, anyone, "GET /-/"+path, answering(describe("probe-"+path, "200 if the node is "+path+", else 503"), "text/plain"), func(ctx context.Context, _ *nothing) (*document, error) {
			if err := check(ctx); err != nil {
				return nil, problem(http.StatusServiceUnavailable, err.Error())
			}
			return &document{"text/plain; charset=utf-8", []byte("ok\n")}, nil
		})
	}
	register(r, admins, "GET /-/metrics", answering(describe("get-metrics", "Metrics for Prometheus"), "text/plain"), r.metrics.serve)
	register(r, admins, "GET /-/profile", answering(describe("get-profile", "A CPU profile"), "application/octet-stream"), r.profile)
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
