package api

import (
	"net"
	"sync/atomic"
	"time"

	"hopring/internal/socket"
)

// slack is how much earlier than it was asked for a deadline may strike.
const slack = time.Second

// lazyListener accepts lazyConns.
type lazyListener struct {
	net.Listener
	onAccept func()
}

func (l lazyListener) Accept() (net.Conn, error) {
	l.onAccept()
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &lazyConn{Conn: socket.Direct(conn)}, nil
}

// lazyConn moves its deadlines only when that matters. fasthttp sets three for each request, which cost a redirect as much as its lookup.
type lazyConn struct {
	net.Conn
	// wanted is put off until a read. Most requests arrive whole, and then their own deadline is never needed.
	wanted           time.Time
	reading, writing deadline
}

// began is what deadlines are measured from, so that setting the clock does not move them.
var began = time.Now()

// deadline is the one that is in force, as the time since began, or zero if it is too close to be left for a later one.
// A stream that is cut sets it from another goroutine.
type deadline struct{ atomic.Int64 }

// moves reports whether the connection must be told of t.
func (d *deadline) moves(t time.Time) bool {
	if later := int64(t.Sub(began)) - d.Load(); d.Load() != 0 && later >= 0 && later < int64(slack) {
		return false
	}
	if d.Store(0); time.Until(t) > 10*slack {
		d.Store(int64(t.Sub(began)))
	}
	return true
}

func (c *lazyConn) SetReadDeadline(t time.Time) error {
	c.wanted = t
	return nil
}

func (c *lazyConn) Read(p []byte) (int, error) {
	if c.reading.moves(c.wanted) {
		if err := c.Conn.SetReadDeadline(c.wanted); err != nil {
			return 0, err
		}
	}
	return c.Conn.Read(p)
}

func (c *lazyConn) SetWriteDeadline(t time.Time) error {
	if c.writing.moves(t) {
		return c.Conn.SetWriteDeadline(t)
	}
	return nil
}

func (c *lazyConn) SetDeadline(t time.Time) error {
	c.wanted = t
	return c.SetWriteDeadline(t)
}
