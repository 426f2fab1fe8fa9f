package api

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"time"
)

// stream sends a body of any length. If write fails, the connection is cut, so that the client cannot take it for whole.
func (s *Server) stream(e *exchange, write func(context.Context, io.Writer) error) {
	conn := e.ctx.Conn()
	s.streams.Add(1)
	e.ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
		defer s.streams.Done()
		defer context.AfterFunc(s.ctx, func() { _ = conn.SetWriteDeadline(time.Now()) })()
		// Each write to w is a chunk, and a packet.
		out := bufio.NewWriterSize(patient{s.ctx, w, conn}, 64<<10)
		if err := cmp.Or(write(s.ctx, out), out.Flush()); err != nil {
			s.cfg.Log.Warn("a download was cut short", "error", err)
			_ = conn.SetWriteDeadline(time.Now())
		}
	})
}

// patient turns the limit on a whole response into one on standing still.
type patient struct {
	ctx  context.Context
	w    io.Writer
	conn net.Conn
}

func (p patient) Write(b []byte) (int, error) {
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	_ = p.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // If this fails, so does the write.
	return p.w.Write(b)
}
