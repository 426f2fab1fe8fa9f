// Package gossip finds where the other nodes are now, and whether anyone has heard from them.
//
// Invariant: it only informs; it never decides who is a member or who holds data.
package gossip

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	"hopring/internal/auth"
	"hopring/internal/clock"
	"hopring/internal/peer"
)

const rejoinEvery = 2 * time.Second

// Config describes this node's part in the gossip.
type Config struct {
	Network *peer.Network
	// Packets is the UDP side of the peer port.
	Packets   net.PacketConn
	Advertise string
	Secret    string
	Log       *slog.Logger
	// Missing lists the addresses at which nodes that gossip has lost may be.
	Missing func(*Gossip) []string
}

// Gossip is a running member of the gossip.
type Gossip struct {
	cfg     Config
	list    *memberlist.Memberlist
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// alive maps each node that is not known to be down to its peer address.
	alive map[string]string
}

// Start joins the gossip of the network's cluster.
func Start(cfg Config) (*Gossip, error) {
	address, err := net.ResolveUDPAddr("udp", cfg.Advertise)
	if err != nil {
		return nil, fmt.Errorf("--advertise: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	g := &Gossip{cfg: cfg, cancel: cancel, alive: map[string]string{}}

	c := memberlist.DefaultLANConfig()
	c.Name, c.Label = cfg.Network.Self(), cfg.Network.Cluster()
	c.SecretKey = auth.DeriveKey(cfg.Secret, "gossip")
	c.Transport = newTransport(ctx, g, address)
	c.Delegate, c.Events = delegate{g}, delegate{g}
	c.LogOutput = io.Discard
	// Without this, a node that comes back at another address is refused.
	c.DeadNodeReclaimTime = time.Nanosecond
	if g.list, err = memberlist.Create(c); err != nil {
		cancel()
		return nil, fmt.Errorf("start gossip: %w", err)
	}
	g.workers.Go(func() { g.rejoin(ctx) })
	return g, nil
}

// Close leaves the gossip.
func (g *Gossip) Close() error {
	_ = g.list.Leave(300 * time.Millisecond) // Those who miss it find out by themselves.
	g.cancel()
	err := errors.Join(g.list.Shutdown(), g.cfg.Packets.SetReadDeadline(time.Now()))
	g.workers.Wait()
	return err
}

// Find returns a node's peer address, unless the node is unknown or down.
func (g *Gossip) Find(node string) (address string, alive bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	address, alive = g.alive[node]
	return address, alive
}

// rejoin keeps calling lost nodes. The library forgets them, so a long partition would never heal.
func (g *Gossip) rejoin(ctx context.Context) {
	for {
		var calls sync.WaitGroup
		for _, address := range g.cfg.Missing(g) {
			calls.Go(func() { _, _ = g.list.Join([]string{address}) }) // The transport reports what matters.
		}
		calls.Wait()
		if !clock.Tick(ctx, rejoinEvery) {
			return
		}
	}
}

// delegate runs under the library's lock, so it only copies.
type delegate struct{ *Gossip }

func (d delegate) NotifyJoin(n *memberlist.Node) {
	d.cfg.Log.Debug("gossip found a node", "address", string(n.Meta))
	d.NotifyUpdate(n)
}

func (d delegate) NotifyUpdate(n *memberlist.Node) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.alive[n.Name] = string(n.Meta)
}

func (d delegate) NotifyLeave(n *memberlist.Node) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.alive, n.Name)
}

// NodeMeta is the address as it was given, since the library keeps only its IP.
func (d delegate) NodeMeta(int) []byte { return []byte(d.cfg.Advertise) }

func (delegate) NotifyMsg([]byte)                {}
func (delegate) GetBroadcasts(int, int) [][]byte { return nil }
func (delegate) LocalState(bool) []byte          { return nil }
func (delegate) MergeRemoteState([]byte, bool)   {}
