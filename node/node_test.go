package node

import (
	"log/slog"
	"net"
	"testing"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/test/rig"
)

func TestLinksCanBeReadAsSoonAsStartReturns(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cfg := Config{Data: t.TempDir(), Peer: rig.Loopback(rig.FreePort()), Shards: 2, Log: slog.New(slog.DiscardHandler), Fatal: func(err error) { panic(err) }}
	n, err := Start(cfg)
	check(err)
	rig.Eventually(t, "it is ready", n.Ready)
	c := &Creation{Stored: Stored{Link: &pb.Link{Code: "kept", Custom: true, Url: "https://example.com"}}}
	n.Create(&pb.Caller{}, c)
	check(c.Err)
	check(n.Close())

	// A --join address that never answers holds up the rest of the start.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer silent.Close()
	cfg.Join = []string{silent.Addr().String()}
	n, err = Start(cfg)
	check(err)
	defer n.Close()
	key := link.Key("", "kept")
	reply, err := n.serveLookup(t.Context(), "", &pb.LookupRequest{Key: key, Shard: n.control.View().ShardOf(key)})
	if err != nil || len(reply.Bucket.Links) != 1 {
		t.Errorf("got %v, %v", reply, err)
	}
}
