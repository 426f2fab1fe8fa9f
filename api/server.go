// Package api serves a node's HTTP port: redirects on plain fasthttp, and REST on huma.
//
// Invariants: a redirect from the cache allocates nothing; nothing that
// outlives a request refers to fasthttp's buffers.
package api

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"github.com/valyala/fasthttp"

	"hopring/node"
)

// Config is what a server needs besides its node.
type Config struct {
	Version string
	Log     *slog.Logger
	// TLS, if not nil, makes the port HTTPS.
	TLS            *tls.Config
	MaxConnections int
}

// Server answers HTTP for one node.
type Server struct {
	cfg         Config
	node        *node.Node
	http        *fasthttp.Server
	routes      *router
	metrics     *metrics
	limits      *limits
	connections connections

	draining atomic.Bool
	// ctx ends the streams, which outlive their handlers.
	ctx     context.Context
	cancel  context.CancelFunc
	streams sync.WaitGroup
}

// New returns a server that is not listening yet.
func New(n *node.Node, cfg Config) *Server {
	s := &Server{cfg: cfg, node: n, metrics: newMetrics(n), limits: newLimits()}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.connections.open = map[[16]byte]int{}
	s.routes, _ = s.newRouter()
	s.http = &fasthttp.Server{
		Handler:        s.handle,
		HeaderReceived: s.limitBody,
		ErrorHandler:   refuseRequest,
		ConnState:      s.trackConnection,
		Logger:         quiet{},

		Concurrency:    cfg.MaxConnections,
		ReadBufferSize: maxHeader,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    idleTimeout,

		CloseOnShutdown:              true,
		NoDefaultServerHeader:        true,
		NoDefaultContentType:         true,
		DisablePreParseMultipartForm: true,
		SecureErrorLogMessage:        true,
	}
	return s
}

// quiet drops fasthttp's notes on broken connections, which any visitor can cause.
type quiet struct{}

func (quiet) Printf(string, ...any) {}

// Start serves until Close is called or the listener fails, and then yields the outcome.
// It returns once connections are being accepted: fasthttp ignores a shutdown before that, and would serve from a closed node.
func (s *Server) Start(listener net.Listener) <-chan error {
	accepting, served := make(chan struct{}), make(chan error, 1)
	if listener = (lazyListener{listener, sync.OnceFunc(func() { close(accepting) })}); s.cfg.TLS != nil {
		listener = tls.NewListener(listener, s.cfg.TLS)
	}
	go func() { served <- s.http.Serve(listener) }()
	<-accepting
	return served
}

// Drain asks clients to take their next request elsewhere.
func (s *Server) Drain() { s.draining.Store(true) }

// Close stops listening, and waits for the requests under way until ctx ends.
func (s *Server) Close(ctx context.Context) error {
	s.cancel()
	err := s.http.ShutdownWithContext(ctx)
	if err == nil {
		s.streams.Wait()
	}
	return err
}
