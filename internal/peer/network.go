package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Config describes this node's end of the network.
type Config struct {
	Node string
	// Boot counts the node's starts, so that peers can tell a new process from the old one.
	Boot      uint64
	Advertise string
	Secret    string
	Log       *slog.Logger
	// Lost is told when a node's connection closes or falls silent. It must not block.
	Lost func(node string)
	// Foreign is told when a node of another cluster dials this one.
	Foreign func(*ForeignError)
	// IsRemoved reports whether a node is a former member, and Removed is told when this node is one.
	IsRemoved func(node string) bool
	Removed   func()
}

// Network is a node's peer port and its connections.
type Network struct {
	cfg      Config
	tls      *tls.Config
	listener net.Listener
	cluster  atomic.Value // string
	handlers [256]atomic.Pointer[handler]

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu        sync.RWMutex
	streams   map[Purpose]func(context.Context, *Conn)
	remotes   map[string]*remote
	sessions  map[*session]struct{}
	complaint map[string]time.Time
}

// New starts answering on listener, which it then owns.
func New(listener net.Listener, cfg Config) (*Network, error) {
	config, err := newTLS(cfg.Secret)
	if err != nil {
		return nil, err
	}
	n := &Network{
		cfg: cfg, tls: config, listener: listener,
		streams:   map[Purpose]func(context.Context, *Conn){},
		remotes:   map[string]*remote{},
		sessions:  map[*session]struct{}{},
		complaint: map[string]time.Time{},
	}
	n.cluster.Store("")
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.workers.Go(n.accept)
	n.workers.Go(n.watch)
	return n, nil
}

// Close ends every connection and waits for the handlers to return.
func (n *Network) Close() error {
	n.mu.Lock()
	n.cancel()
	n.mu.Unlock()
	err := n.listener.Close()
	n.workers.Wait()
	return err
}

// Self returns this node's ID.
func (n *Network) Self() string { return n.cfg.Node }

// Cluster returns the ID that SetCluster gave, or nothing.
func (n *Network) Cluster() string {
	id, _ := n.cluster.Load().(string)
	return id
}

// SetCluster opens the network to the members of a cluster. Until then it takes only introductions.
func (n *Network) SetCluster(id string) { n.cluster.Store(id) }

// ServeStream hands each connection for a purpose to h. It is closed when h returns or the network closes.
func (n *Network) ServeStream(purpose Purpose, h func(context.Context, *Conn)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.streams[purpose] = h
}

// Stream opens a connection of its own to a node. It is closed when ctx ends.
func (n *Network) Stream(ctx context.Context, node string, purpose Purpose) (*Conn, error) {
	conn, err := n.Dial(ctx, n.Address(node), node, purpose)
	if err == nil {
		context.AfterFunc(ctx, conn.Abort)
	}
	return conn, err
}

func (n *Network) accept() {
	for {
		raw, err := n.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			n.Complain("cannot accept peers", n.listener.Addr().String(), err)
			time.Sleep(tick) // most likely out of file descriptors, which passes
			continue
		}
		n.workers.Go(func() { n.serve(raw) })
	}
}

func (n *Network) serve(raw net.Conn) {
	defer raw.Close()
	defer context.AfterFunc(n.ctx, func() { _ = raw.Close() })()
	conn, err := n.greet(raw)
	if err != nil {
		n.refused(raw, err)
		return
	}
	if Purpose(conn.Peer.Purpose) == purposeCalls {
		n.runSession(conn, false)
		return
	}
	n.mu.RLock()
	h := n.streams[Purpose(conn.Peer.Purpose)]
	n.mu.RUnlock()
	if h != nil {
		h(n.ctx, conn)
	}
}

// refused logs the refusals that an operator must act on, and not port scans or nodes that are just starting.
func (n *Network) refused(raw net.Conn, err error) {
	var foreign *ForeignError
	if errors.As(err, &foreign) {
		n.cfg.Foreign(foreign)
	}
	if foreign != nil || errors.Is(err, ErrWrongSecret) {
		host, _, _ := net.SplitHostPort(raw.RemoteAddr().String())
		n.Complain("refused a node", host, err)
	}
}

// Complain logs a fault with the node at an address, but the same one only once a minute.
func (n *Network) Complain(message, address string, err error) {
	key := message + address + err.Error()
	n.mu.Lock()
	if len(n.complaint) > 1000 {
		clear(n.complaint)
	}
	due := time.Since(n.complaint[key]) > time.Minute
	if due {
		n.complaint[key] = time.Now()
	}
	n.mu.Unlock()
	if due {
		n.cfg.Log.Warn(message, "address", address, "reason", err)
	}
}
