//go:build !386 && !s390x

package socket

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// small bounds a direct call, during which the collector cannot stop its goroutine.
const small = 64 << 10

// direct calls recv and send without telling the scheduler. They never block, yet one that wakes its
// receiver lasts long enough for the scheduler to hand its processor to another thread, which costs more than the call.
type direct struct {
	*net.TCPConn
	raw     syscall.RawConn
	in, out transfer
	// These are made once, so that a call allocates nothing.
	receive, send func(fd uintptr) bool
}

type transfer struct {
	bytes []byte
	n     int
	errno syscall.Errno
}

func (t *transfer) call(number, fd, flags uintptr) {
	n, _, errno := syscall.RawSyscall6(number, fd, uintptr(unsafe.Pointer(&t.bytes[0])), uintptr(min(len(t.bytes), small)), flags, 0, 0)
	t.n, t.errno = max(int(n), 0), errno
}

// Direct returns conn with quicker Read and Write.
func Direct(conn net.Conn) net.Conn {
	tcp, isTCP := conn.(*net.TCPConn)
	if !isTCP {
		return conn
	}
	c := &direct{TCPConn: tcp}
	c.raw, _ = tcp.SyscallConn() // Only a nil connection is refused.
	c.receive = func(fd uintptr) bool { c.in.call(syscall.SYS_RECVFROM, fd, 0); return c.in.errno != syscall.EAGAIN }
	c.send = func(fd uintptr) bool { c.out.call(syscall.SYS_SENDTO, fd, syscall.MSG_NOSIGNAL); return true }
	return c
}

func (c *direct) Read(p []byte) (int, error) {
	if c.in.bytes = p; len(p) == 0 {
		return 0, nil
	}
	err := c.raw.Read(c.receive)
	switch c.in.bytes = nil; {
	case err != nil:
		return 0, err
	case c.in.errno != 0:
		return 0, &net.OpError{Op: "read", Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: os.NewSyscallError("recv", c.in.errno)}
	case c.in.n == 0:
		return 0, io.EOF
	}
	return c.in.n, nil
}

// Write leaves whatever does not go at once, and any fault, to the usual way.
func (c *direct) Write(p []byte) (int, error) {
	if c.out = (transfer{bytes: p}); len(p) > 0 {
		_ = c.raw.Write(c.send)
	}
	if c.out.bytes = nil; c.out.n == len(p) {
		return len(p), nil
	}
	n, err := c.TCPConn.Write(p[c.out.n:])
	return c.out.n + n, err
}
