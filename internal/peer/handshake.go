package peer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"hopring/internal/pb"
	"hopring/internal/socket"
)

const (
	// protocol changes when nodes of two versions could misread each other.
	protocol         = 1
	handshakeTimeout = 3 * time.Second
)

// Purpose is what a connection is for.
type Purpose uint32

// The purposes. Only Introduction may cross between clusters or come from a node that has none.
const (
	purposeCalls Purpose = iota
	Introduction
	Gossip
	Snapshot
	Export
)

// The ways in which a node that holds the secret can still be the wrong one.
var (
	ErrOtherCluster = errors.New("it belongs to another cluster")
	errNoCluster    = errors.New("it has not joined a cluster yet")
	errRemoved      = errors.New("one end has been removed from the cluster")
	errOtherNode    = errors.New("another node is at that address now")
)

// Dial connects to an address. If node is not empty, that is who must answer.
func (n *Network) Dial(ctx context.Context, address, node string, purpose Purpose) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	raw, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn, ours, theirs := tls.Client(socket.Direct(raw), n.tls), n.hello(node, purpose), &pb.Hello{}
	if err = conn.HandshakeContext(ctx); errors.As(err, new(tls.RecordHeaderError)) {
		err = errors.New("that is not a peer port; use the node's --peer address, not --listen")
	} else if err == nil {
		err = within(ctx, conn, func() error { return errors.Join(Send(conn, ours), Receive(conn, theirs)) })
	}
	if err == nil {
		err = n.check(ours, theirs, purpose)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &Conn{conn, theirs}, nil
}

// greet is the listening side of Dial.
func (n *Network) greet(raw net.Conn) (*Conn, error) {
	ctx, cancel := context.WithTimeout(n.ctx, handshakeTimeout)
	defer cancel()
	conn := tls.Server(socket.Direct(raw), n.tls)
	if err := conn.HandshakeContext(ctx); err != nil {
		// The dialler checks first, and all that reaches us is its alert.
		if strings.Contains(err.Error(), "bad certificate") {
			err = ErrWrongSecret
		}
		return nil, err
	}
	ours, theirs := n.hello("", 0), &pb.Hello{}
	err := within(ctx, conn, func() error {
		if err := Receive(conn, theirs); err != nil {
			return err
		}
		ours.YouAreRemoved = n.cfg.IsRemoved(theirs.Node)
		return Send(conn, ours)
	})
	if err != nil {
		return nil, err
	}
	return &Conn{conn, theirs}, n.check(ours, theirs, Purpose(theirs.Purpose))
}

func (n *Network) hello(to string, purpose Purpose) *pb.Hello {
	return &pb.Hello{
		Protocol: protocol, Cluster: n.Cluster(), Node: n.cfg.Node, Boot: n.cfg.Boot, Address: n.cfg.Advertise,
		To: to, Purpose: uint32(purpose),
	}
}

// within runs talk, and ends the connection if ctx ends first.
func within(ctx context.Context, conn net.Conn, talk func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err := talk()
	if !stop() {
		return ctx.Err()
	}
	return err
}

// check is run by both ends on the same two greetings, so each can say why it refuses.
func (n *Network) check(ours, theirs *pb.Hello, purpose Purpose) error {
	switch {
	case theirs.Protocol != protocol:
		return fmt.Errorf("it speaks peer protocol %d and this node %d; upgrade the older one", theirs.Protocol, protocol)
	case theirs.YouAreRemoved:
		n.cfg.Removed()
		return errRemoved
	case ours.YouAreRemoved:
		return errRemoved
	case purpose == Introduction:
		return nil
	case theirs.Cluster == "" || ours.Cluster == "":
		return errNoCluster
	case theirs.Cluster != ours.Cluster:
		return &ForeignError{Hello: theirs, MeantAnother: theirs.To != "" && theirs.To != ours.Node}
	case ours.To != "" && ours.To != theirs.Node, theirs.To != "" && theirs.To != ours.Node:
		return errOtherNode
	}
	return nil
}

// ForeignError is ErrOtherCluster, with who it was.
type ForeignError struct {
	Hello *pb.Hello
	// MeantAnother is set when the stranger dialled this address to reach one of its own members.
	MeantAnother bool
}

func (e *ForeignError) Error() string {
	return fmt.Sprintf("%v (%s)", ErrOtherCluster, e.Hello.Cluster)
}
func (e *ForeignError) Unwrap() error { return ErrOtherCluster }
