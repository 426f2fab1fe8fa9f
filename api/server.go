// Package api serves a node's HTTP port: redirects on plain fasthttp, and REST on huma.
//
// Invariants: a redirect from the cache allocates nothing; nothing that
// outlives a request refers to fasthttp's buffers.
package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"hopring/internal/link"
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
	if name, under := strings.CutPrefix(string(path), consolePath); under && (name == "" || name[0] == '/') && (ctx.IsGet() || ctx.IsHead()) {
		serveConsole(ctx, name)
		return
	}
	if !s.crossOrigin(ctx) {
		s.routes.serve(ctx, string(path))
	}
	// Lists shrink tenfold. A stream is a download, and may be compressed already.
	if r := &ctx.Response; !r.IsBodyStream() && len(r.Body()) > 4<<10 && bytes.HasSuffix(r.Header.ContentType(), []byte("json")) && ctx.Request.Header.HasAcceptEncoding("gzip") {
		r.SetBodyRaw(fasthttp.AppendGzipBytesLevel(nil, r.Body(), fasthttp.CompressBestSpeed))
		r.Header.SetContentEncoding("gzip")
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
