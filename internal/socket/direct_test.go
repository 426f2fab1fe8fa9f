package socket

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func pair(t *testing.T) (a, b net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if a, err = net.Dial("tcp", listener.Addr().String()); err == nil {
		b, err = listener.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = a.Close(), b.Close() })
	return Direct(a), Direct(b)
}

func TestWritesOfAnySizeArriveWhole(t *testing.T) {
	a, b := pair(t)
	sent := make([]byte, 16<<20)
	_, _ = rand.Read(sent)
	go func() {
		defer a.Close()
		for rest, size := sent, 0; len(rest) > 0; size = 3*size + 1 {
			n, err := a.Write(rest[:min(size, len(rest))])
			if rest = rest[n:]; err != nil {
				return
			}
		}
	}()
	if got, err := io.ReadAll(b); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d bytes of %d, %v", len(got), len(sent), err)
	}
}

func TestDeadlinesAndClosingStillEndACall(t *testing.T) {
	a, _ := pair(t)
	for _, step := range []struct {
		end  func() error
		want error
	}{{func() error { return a.SetDeadline(time.Now()) }, os.ErrDeadlineExceeded}, {a.Close, net.ErrClosed}} {
		if err := step.end(); err != nil {
			t.Fatal(err)
		}
		_, readErr := a.Read(make([]byte, 1))
		if n, writeErr := a.Write([]byte("x")); n != 0 || !errors.Is(readErr, step.want) || !errors.Is(writeErr, step.want) {
			t.Errorf("read: %v; write: %d, %v; want %v", readErr, n, writeErr, step.want)
		}
	}
}
