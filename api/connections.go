package api

import (
	"net"
	"sync"

	"github.com/valyala/fasthttp"

	"hopring/internal/visitor"
)

// connectionShare is how many addresses it takes to use up all connections.
const connectionShare = 10

// connections counts the open connections by address.
type connections struct {
	mu   sync.Mutex
	open map[[16]byte]int
}

// trackConnection closes a new connection from an address that has had its share, unless that is a trusted proxy.
func (s *Server) trackConnection(conn net.Conn, state fasthttp.ConnState) {
	if state != fasthttp.StateNew && state != fasthttp.StateClosed {
		return
	}
	remote, _ := conn.RemoteAddr().(*net.TCPAddr)
	address := remote.AddrPort().Addr().Unmap()
	network, c := visitor.Network(address), &s.connections
	c.mu.Lock()
	defer c.mu.Unlock()
	if state == fasthttp.StateClosed {
		if c.open[network]--; c.open[network] == 0 {
			delete(c.open, network)
		}
		return
	}
	if c.open[network]++; c.open[network] <= max(s.cfg.MaxConnections/connectionShare, 1) {
		return
	}
	if view, err := s.node.View(); err == nil && !visitor.Trusted(address, view.Settings.TrustedProxies) {
		_ = conn.Close()
	}
}
