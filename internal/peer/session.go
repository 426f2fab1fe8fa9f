package peer

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

// ErrUnreachable means that a node is not connected, or fell silent during a call, which it may still carry out.
var ErrUnreachable = errors.New("the node is out of reach")

// RemoteError is what a handler on another node returned.
type RemoteError string

func (e RemoteError) Error() string { return string(e) }

// A frame starts with its kind and, but for a ping, the number of its call.
// Any kind above these is the method of a request.
const (
	kindPing byte = iota
	kindReply
	kindError
	headSize = 1 + 8
)

type reply struct {
	body []byte
	err  error
}

// session carries calls in both directions over one connection.
type session struct {
	network *Network
	conn    *Conn
	dialled bool

	ctx    context.Context
	cancel context.CancelFunc
	// heard and wrote are set by traffic and cleared by the network's tick.
	heard, wrote atomic.Bool
	// Ticks since each was last set; only the network's tick touches them.
	unheard, unwritten int
	silent             atomic.Bool

	mu       sync.Mutex
	queued   []byte
	wake     chan struct{}
	lastCall uint64
	waiting  map[uint64]chan reply
}

func newSession(n *Network, conn *Conn, dialled bool) *session {
	s := &session{network: n, conn: conn, dialled: dialled, wake: make(chan struct{}, 1), waiting: map[uint64]chan reply{}}
	s.ctx, s.cancel = context.WithCancel(n.ctx)
	return s
}

func (s *session) usable() bool { return s != nil && !s.silent.Load() && s.ctx.Err() == nil }

// run returns when the connection has ended.
func (s *session) run() {
	// Closing TLS itself would wait to tell a peer that may not be reading.
	context.AfterFunc(s.ctx, s.conn.Abort)
	s.network.workers.Go(s.write)
	in := bufio.NewReaderSize(s, 64<<10)
	for {
		frame, err := readFrame(in)
		if err != nil || len(frame) < headSize {
			break
		}
		s.dispatch(frame[0], binary.BigEndian.Uint64(frame[1:]), frame[headSize:])
	}
	s.cancel()
	s.failCalls()
}

// Read counts any bytes as a sign of life, so that a long frame on a slow line is not silence.
func (s *session) Read(p []byte) (int, error) {
	n, err := s.conn.Read(p)
	s.heard.Store(true)
	return n, err
}

func (s *session) dispatch(kind byte, call uint64, body []byte) {
	switch kind {
	case kindPing:
	case kindReply:
		s.answer(call, reply{body: body})
	case kindError:
		s.answer(call, reply{err: RemoteError(body)})
	default:
		s.network.workers.Go(func() {
			response, err := s.network.handle(s.ctx, s.conn.Peer.Node, kind, body)
			if err == nil {
				err = s.send(kindReply, call, "", response)
			}
			if err != nil {
				_ = s.send(kindError, call, err.Error(), nil)
			}
		})
	}
}

func (s *session) answer(call uint64, r reply) {
	s.mu.Lock()
	waiter := s.waiting[call]
	delete(s.waiting, call)
	s.mu.Unlock()
	if waiter != nil {
		waiter <- r
	}
}

func (s *session) failCalls() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, waiter := range s.waiting {
		waiter <- reply{err: ErrUnreachable}
	}
	clear(s.waiting)
}

func (s *session) call(ctx context.Context, method byte, request, response Message) error {
	waiter := make(chan reply, 1)
	s.mu.Lock()
	// Checked under the lock, so that no call slips in behind failCalls.
	if !s.usable() {
		s.mu.Unlock()
		return ErrUnreachable
	}
	s.lastCall++
	call := s.lastCall
	s.waiting[call] = waiter
	s.mu.Unlock()

	if err := s.send(method, call, "", request); err != nil {
		s.answer(call, reply{err: err})
	}
	select {
	case r := <-waiter:
		if r.err != nil {
			return r.err
		}
		return response.UnmarshalVT(r.body)
	case <-ctx.Done():
		s.answer(call, reply{})
		return ctx.Err()
	}
}

func (s *session) send(kind byte, call uint64, text string, m Message) (err error) {
	var head [headSize]byte
	head[0] = kind
	binary.BigEndian.PutUint64(head[1:], call)
	s.mu.Lock()
	s.queued, err = appendFrame(s.queued, append(head[:], text...), m)
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return err
}

// write sends whatever has queued, from all groups, in one go.
func (s *session) write() {
	var out []byte
	for {
		select {
		case <-s.wake:
		case <-s.ctx.Done():
			return
		}
		// Others that are ready to run may have something to add, and a packet costs more than a turn.
		runtime.Gosched()
		s.mu.Lock()
		out, s.queued = s.queued, out[:0]
		s.mu.Unlock()
		if len(out) == 0 {
			continue
		}
		s.wrote.Store(true)
		if _, err := s.conn.Write(out); err != nil {
			s.cancel()
			return
		}
		if cap(out) > 1<<20 {
			out = nil
		}
	}
}
