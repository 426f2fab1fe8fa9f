package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"hopring/internal/pb"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, node, cluster, secret string) (*Network, <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	lost := make(chan string, 16)
	n, err := New(listener, Config{
		Node: node, Advertise: listener.Addr().String(), Secret: secret, Log: slog.New(slog.DiscardHandler),
		Lost: func(node string) { lost <- node }, Foreign: func(*ForeignError) {},
		IsRemoved: func(node string) bool { return node == "removed" }, Removed: func() {},
	})
	check(t, err)
	n.SetCluster(cluster)
	t.Cleanup(func() { _ = n.Close() })
	return n, lost
}

func TestWhoIsLetIn(t *testing.T) {
	server, _ := start(t, "server", "ours", "secret")
	server.ServeStream(Export, func(_ context.Context, conn *Conn) { _, _ = conn.Write([]byte("data")) })
	for _, tc := range []struct {
		node, cluster, secret, meant string
		want                         error
	}{
		{"a", "ours", "secret", "server", nil},
		{"a", "ours", "guess", "server", ErrWrongSecret},
		{"a", "theirs", "secret", "server", ErrOtherCluster},
		{"a", "", "secret", "server", errNoCluster},
		{"a", "ours", "secret", "former", errOtherNode},
		{"removed", "ours", "secret", "server", errRemoved},
	} {
		n, _ := start(t, tc.node, tc.cluster, tc.secret)
		if _, err := n.Dial(t.Context(), server.cfg.Advertise, tc.meant, Export); !errors.Is(err, tc.want) {
			t.Errorf("%+v: got %v", tc, err)
		}
		// The server must refuse by itself too, for a dialler that checks nothing.
		trusting := n.tls.Clone()
		trusting.VerifyConnection = nil
		conn, err := tls.Dial("tcp", server.cfg.Advertise, trusting)
		check(t, err)
		_ = errors.Join(Send(conn, n.hello(tc.meant, Export)), Receive(conn, &pb.Hello{}))
		if data, _ := io.ReadAll(conn); (len(data) > 0) != (tc.want == nil) {
			t.Errorf("%+v: it was sent %q", tc, data)
		}
	}
}

func TestCallsGoBothWaysAndEndWithTheConnection(t *testing.T) {
	a, lost := start(t, "a", "ours", "secret")
	b, _ := start(t, "b", "ours", "secret")
	called := make(chan struct{})
	Await.Serve(a, func(_ context.Context, from string, _ *pb.AwaitRequest) (*pb.Empty, error) {
		return nil, errors.New("hello " + from)
	})
	Await.Serve(b, func(ctx context.Context, _ string, _ *pb.AwaitRequest) (*pb.Empty, error) {
		close(called)
		<-ctx.Done()
		return nil, ctx.Err()
	})
	a.Want("b", b.cfg.Advertise)
	check(t, errors.Join(a.Await(t.Context(), "b"), b.Await(t.Context(), "a")))
	if _, err := Await.Call(t.Context(), b, "a", &pb.AwaitRequest{}); !errors.Is(err, RemoteError("hello b")) {
		t.Errorf("got %v", err)
	}
	go func() {
		<-called
		b.session("a").conn.Abort()
	}()
	if _, err := Await.Call(t.Context(), a, "b", &pb.AwaitRequest{}); !errors.Is(err, ErrUnreachable) || <-lost != "b" {
		t.Errorf("got %v", err)
	}
}

// Lost packets can leave each end with a session that the other has given up, or never learned of.
func TestTheEndsComeToUseTheSameSession(t *testing.T) {
	a, _ := start(t, "a", "ours", "secret")
	b, lost := start(t, "b", "ours", "secret")
	b.Want("a", a.cfg.Advertise)
	check(t, errors.Join(a.Await(t.Context(), "b"), b.Await(t.Context(), "a")))
	// b prefers this one, and a never speaks on it.
	abandoned, err := a.Dial(t.Context(), b.cfg.Advertise, "b", purposeCalls)
	check(t, err)
	_, err = abandoned.Read(make([]byte, 1))
	check(t, err)
	abandoned.Abort()
	<-lost

	// As Raft's heartbeats would, a's calls keep the first session from timing out.
	for end := time.Now().Add(20 * time.Second); !b.Reachable("a"); time.Sleep(tick) {
		if _, _ = Report.Call(t.Context(), a, "b", &pb.Empty{}); time.Now().After(end) {
			t.Fatal("b answers a, and never calls it again")
		}
	}
}
