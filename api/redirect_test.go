//go:build !race

// The race detector makes sync.Pool drop what it is given, which allocates.

package api

import (
	"log/slog"
	"net"
	"testing"

	"github.com/valyala/fasthttp"

	"hopring/internal/pb"
	"hopring/node"
	"hopring/test/rig"
)

func TestACacheHitAllocatesNothing(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	n, err := node.Start(node.Config{Data: t.TempDir(), Peer: "127.0.0.1:0", Shards: 1, Log: log, Fatal: func(err error) { panic(err) }})
	if err != nil {
		t.Fatal(err)
	}
	defer n.Close()
	rig.Eventually(t, "the node is ready", n.Ready)
	c := &node.Creation{Stored: node.Stored{Link: &pb.Link{Code: "Café", Custom: true, Url: "https://example.com/?a=1#top"}}}
	if n.Create(&pb.Caller{}, c); c.Err != nil {
		t.Fatal(c.Err)
	}

	s := New(n, Config{Log: log, MaxConnections: 1})
	var request fasthttp.Request
	var ctx fasthttp.RequestCtx
	request.SetRequestURI("/CAF%C3%89).?%61=2&b=3")
	request.Header.SetHost("example.org")
	request.Header.Set("X-Forwarded-For", "198.51.100.7")
	ctx.Init(&request, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, nil)
	allocations := testing.AllocsPerRun(2000, func() {
		ctx.Response.Reset()
		s.handle(&ctx)
	})
	if got := string(ctx.Response.Header.Peek("Location")); allocations != 0 || got != "https://example.com/?a=1&b=3#top" {
		t.Errorf("%v allocations, and the Location %q", allocations, got)
	}
}
