package peer

import (
	"context"
	"errors"
	"time"

	"hopring/internal/clock"
)

const (
	tick = 100 * time.Millisecond
	// Silence is counted in ticks, not by the clock, so that a node that was
	// itself frozen does not blame its peers when it wakes.
	pingAfter   = 2
	silentAfter = 6
	closeAfter  = 30

	maxRedial = time.Second
)

// remote is another member. Its fields are guarded by Network.mu.
type remote struct {
	// address is the one that it was last reached at or gave; hint is what others say.
	address, hint string
	current       *session
	// changed is closed and replaced when the node comes within reach or its session ends.
	changed chan struct{}
	stop    context.CancelFunc
}

func (r *remote) notify() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// Want keeps a connection to a node from now on. It is said to be at address.
func (n *Network) Want(node, address string) {
	if node == n.cfg.Node {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	r := n.remote(node)
	if r.hint != address {
		r.hint = address
		r.notify()
	}
	if r.stop == nil && n.ctx.Err() == nil {
		var ctx context.Context
		ctx, r.stop = context.WithCancel(n.ctx)
		n.workers.Go(func() { n.keep(ctx, node, r) })
	}
}

// Forget stops dialling a node and hangs up on it.
func (n *Network) Forget(node string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	r := n.remotes[node]
	if r != nil && r.stop != nil {
		r.stop()
		r.stop = nil
	}
	if r != nil && r.current != nil {
		r.current.cancel()
	}
}

func (n *Network) remote(node string) *remote {
	r := n.remotes[node]
	if r == nil {
		r = &remote{changed: make(chan struct{})}
		n.remotes[node] = r
	}
	return r
}

// Address returns where a node is best tried.
func (n *Network) Address(node string) string {
	if node == n.cfg.Node {
		return n.cfg.Advertise
	}
	n.mu.RLock()
	defer n.mu.RUnlock()
	r := n.remotes[node]
	switch {
	case r == nil:
		return ""
	case r.address != "":
		return r.address
	}
	return r.hint
}

func (n *Network) session(node string) *session {
	n.mu.RLock()
	defer n.mu.RUnlock()
	if r := n.remotes[node]; r != nil {
		return r.current
	}
	return nil
}

// Reachable reports whether a node is this one, or is connected and not silent.
func (n *Network) Reachable(node string) bool { return node == n.cfg.Node || n.session(node).usable() }

// Await returns when a node is reachable, or with ctx's error.
func (n *Network) Await(ctx context.Context, node string) error {
	for {
		n.mu.Lock()
		changed := n.remote(node).changed
		n.mu.Unlock()
		if n.Reachable(node) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// keep dials a node whenever there is no session with it.
func (n *Network) keep(ctx context.Context, node string, r *remote) {
	pause := tick / 4
	for attempt := 0; ctx.Err() == nil; attempt++ {
		n.mu.RLock()
		connected, changed, address := r.current != nil, r.changed, r.hint
		if r.address != "" && attempt%2 == 0 {
			address = r.address
		}
		n.mu.RUnlock()

		var retry <-chan time.Time
		if !connected {
			conn, err := n.Dial(ctx, address, node, purposeCalls)
			if err == nil {
				n.runSession(conn, true)
				pause = tick / 4
			} else if errors.Is(err, ErrWrongSecret) || errors.Is(err, ErrOtherCluster) {
				n.Complain("cannot reach a member", address, err)
			}
			retry, pause = time.After(pause), min(2*pause, maxRedial)
			changed = nil
		}
		select {
		case <-retry:
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// runSession returns when the connection has ended.
func (n *Network) runSession(conn *Conn, dialled bool) {
	node := conn.Peer.Node
	s := newSession(n, conn, dialled)
	n.mu.Lock()
	n.sessions[s] = struct{}{}
	r := n.remote(node)
	r.address = conn.Peer.Address
	if s.replaces(r.current) {
		r.current = s
		r.notify()
	}
	n.mu.Unlock()

	s.run()

	n.mu.Lock()
	delete(n.sessions, s)
	lost := r.current == s
	if lost {
		r.current = nil
		r.notify()
	}
	n.mu.Unlock()
	if lost && !s.silent.Load() && n.ctx.Err() == nil {
		n.cfg.Lost(node)
	}
}

// replaces settles which of two sessions with one node to use. When both ends
// dial at once, both keep the one that the lower ID dialled, and the other times out.
func (s *session) replaces(old *session) bool {
	return !old.usable() || old.conn.Peer.Boot != s.conn.Peer.Boot || old.dialled == s.dialled ||
		s.dialled == (s.network.cfg.Node < s.conn.Peer.Node)
}

// watch pings idle sessions and notices silent ones.
func (n *Network) watch() {
	for clock.Tick(n.ctx, tick) {
		var lost []string
		n.mu.Lock()
		for s := range n.sessions {
			if r := n.remotes[s.conn.Peer.Node]; s.age(r) {
				lost = append(lost, s.conn.Peer.Node)
			}
		}
		n.mu.Unlock()
		for _, node := range lost {
			n.cfg.Lost(node)
		}
	}
}

// age counts one tick, and reports whether the node has just fallen silent.
func (s *session) age(r *remote) bool {
	current := r.current == s
	if s.unwritten++; s.wrote.Swap(false) {
		s.unwritten = 0
	}
	if current && s.unwritten >= pingAfter {
		_ = s.send(kindPing, 0, "", nil)
	}
	if s.unheard++; s.heard.Swap(false) {
		s.unheard = 0
		if s.silent.Swap(false) {
			r.notify()
		}
		// The other end keeps this one alive, so it will not dial again, and nor will this end if it dialled this one.
		if !r.current.usable() && s.usable() {
			r.current = s
			r.notify()
		}
	}
	switch s.unheard {
	case silentAfter:
		s.silent.Store(true)
		s.failCalls()
		return current
	case closeAfter:
		s.cancel()
	}
	return false
}
