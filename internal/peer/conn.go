package peer

import (
	"crypto/tls"
	"io"
	"net"
	"time"

	"hopring/internal/pb"
)

// Conn is a connection whose other end is known.
type Conn struct {
	net.Conn
	Peer *pb.Hello
}

// Abort closes the socket at once.
func (c *Conn) Abort() {
	if conn, ok := c.Conn.(*tls.Conn); ok {
		_ = conn.NetConn().Close()
	}
}

// WithStall returns the connection as a stream that may take any time, so long as it never stands still for d.
func (c *Conn) WithStall(d time.Duration) io.ReadWriter { return stalling{c, d} }

type stalling struct {
	conn  net.Conn
	limit time.Duration
}

func (s stalling) Read(p []byte) (int, error) {
	_ = s.conn.SetReadDeadline(time.Now().Add(s.limit)) // If this fails, so does the read.
	return s.conn.Read(p)
}

func (s stalling) Write(p []byte) (int, error) {
	_ = s.conn.SetWriteDeadline(time.Now().Add(s.limit))
	return s.conn.Write(p)
}
