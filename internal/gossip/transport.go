package gossip

import (
	"bytes"
	"context"
	"errors"
	"net"
	"time"

	"github.com/hashicorp/memberlist"

	"hopring/internal/peer"
)

// transport puts gossip on the peer port: packets on its UDP side, streams through its TLS.
type transport struct {
	ctx     context.Context
	cfg     Config
	address *net.UDPAddr
	packets chan *memberlist.Packet
	streams chan net.Conn
}

func newTransport(ctx context.Context, g *Gossip, address *net.UDPAddr) *transport {
	t := &transport{ctx: ctx, cfg: g.cfg, address: address, packets: make(chan *memberlist.Packet), streams: make(chan net.Conn)}
	g.workers.Go(t.readPackets)
	g.cfg.Network.ServeStream(peer.Gossip, t.serveStream)
	return t
}

func (t *transport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return t.address.IP, t.address.Port, nil
}

func (t *transport) PacketCh() <-chan *memberlist.Packet { return t.packets }
func (t *transport) StreamCh() <-chan net.Conn           { return t.streams }
func (t *transport) Shutdown() error                     { return nil }

func (t *transport) WriteTo(b []byte, address string) (time.Time, error) {
	to, err := net.ResolveUDPAddr("udp", address)
	if err == nil {
		_, err = t.cfg.Packets.WriteTo(b, to)
	}
	return time.Now(), err
}

func (t *transport) readPackets() {
	buf := make([]byte, 64<<10)
	for t.ctx.Err() == nil {
		n, from, err := t.cfg.Packets.ReadFrom(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil || n == 0 {
			continue
		}
		select {
		case t.packets <- &memberlist.Packet{Buf: bytes.Clone(buf[:n]), From: from, Timestamp: time.Now()}:
		case <-t.ctx.Done():
		}
	}
}

func (t *transport) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(t.ctx, timeout)
	defer cancel()
	conn, err := t.cfg.Network.Dial(ctx, address, "", peer.Gossip)
	if errors.Is(err, peer.ErrWrongSecret) || errors.Is(err, peer.ErrOtherCluster) {
		t.cfg.Network.Complain("cannot gossip with a node", address, err)
	}
	if err != nil {
		return nil, err
	}
	return t.lend(conn), nil
}

// serveStream lends the connection to the library, and returns when that has closed it.
func (t *transport) serveStream(_ context.Context, conn *peer.Conn) {
	lent := t.lend(conn)
	defer lent.Close()
	select {
	case t.streams <- lent:
		<-lent.ctx.Done()
	case <-t.ctx.Done():
	}
}

// loan is a connection that ends when the library closes it or the gossip stops.
type loan struct {
	*peer.Conn
	ctx    context.Context
	cancel context.CancelFunc
}

func (t *transport) lend(conn *peer.Conn) loan {
	ctx, cancel := context.WithCancel(t.ctx)
	context.AfterFunc(ctx, conn.Abort)
	return loan{conn, ctx, cancel}
}

func (l loan) Close() error {
	l.cancel()
	return nil
}
