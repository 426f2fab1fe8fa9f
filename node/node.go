// Package node is one running member of a cluster. It starts, wires and stops
// the parts below it, and routes each request to its shard.
//
// Invariant: any node takes any request, whether or not it holds the shard.
package node

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hopring/fsm"
	"hopring/internal/clicks"
	"hopring/internal/clock"
	"hopring/internal/codes"
	"hopring/internal/datadir"
	"hopring/internal/enrol"
	"hopring/internal/gossip"
	"hopring/internal/group"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/raftlog"
	"hopring/internal/resolve"
	"hopring/internal/route"
	"hopring/internal/storage"
	"hopring/internal/tally"
	"hopring/ring"
)

// stopLimit bounds each of the two things that a stopping node asks of others: taking over, and taking its clicks.
const stopLimit = 1500 * time.Millisecond

// Node is a running member.
type Node struct {
	cfg    Config
	id     string
	secret string
	// advertise is this node's peer address.
	advertise string
	packets   net.PacketConn

	dir        *datadir.Dir
	store      *fsm.Store
	shardLog   *raftlog.Shared
	controlLog *raftlog.Control
	control    *fsm.Control
	network    *peer.Network
	host       *group.Host
	router     *route.Router
	enroller   *enrol.Enroller
	resolver   *resolve.Resolver
	codes      *codes.Source
	clicks     *clicks.Buffer
	replicas   [ring.Slots]atomic.Pointer[replica]
	// gossip and tally start once the node has a cluster.
	gossip *gossip.Gossip
	tally  *tally.Tally

	// viewChanged is closed and replaced at each change of the control state.
	viewChanged atomic.Pointer[chan struct{}]
	// downSince holds when each member that is out of touch was last heard of.
	downSince sync.Map
	diskFree  atomic.Uint64
	// doubted is when another cluster last came looking for a member here.
	doubted                   clock.Mark
	ready, draining, diskFull atomic.Bool
	removed                   atomic.Bool

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	failed  chan error
	// closers undo Start, in reverse order.
	closers []func() error
}

// Start opens the data folder and the peer port. Entering a cluster goes on in the background.
func Start(cfg Config) (*Node, error) {
	n := &Node{cfg: cfg, clicks: clicks.NewBuffer(), failed: make(chan error, 1)}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	n.viewChanged.Store(new(make(chan struct{})))
	for _, step := range []func() error{n.openFolder, n.openNetwork, n.openShards} {
		if err := step(); err != nil {
			return nil, errors.Join(err, n.undo())
		}
	}
	n.workers.Go(func() {
		if err := n.run(); err != nil && n.ctx.Err() == nil {
			n.fail(err)
		}
	})
	return n, nil
}

func (n *Node) openFolder() (err error) {
	if n.dir, err = datadir.Open(n.cfg.Data); err != nil {
		return err
	}
	n.closers = append(n.closers, n.dir.Close)
	if n.id = n.dir.Identity().Node; n.dir.Identity().Removed {
		return n.removal()
	}
	if n.secret, err = n.cfg.secret(n.dir); err != nil {
		return err
	}
	env := storage.Env{Log: n.cfg.Log, Fatal: n.cfg.Fatal}
	if n.store, err = fsm.Open(n.dir.Path(datadir.State), env); err != nil {
		return err
	}
	n.closers = append(n.closers, n.store.Close)
	if n.shardLog, err = raftlog.OpenShared(n.dir.Path(datadir.ShardLog), env); err != nil {
		return err
	}
	n.closers = append(n.closers, n.shardLog.Close)
	if n.controlLog, err = raftlog.OpenControl(n.dir.Path(datadir.ControlLog), n.cfg.Fatal); err != nil {
		return err
	}
	n.closers = append(n.closers, n.controlLog.Close)
	n.control, err = n.store.Control(func() { close(*n.viewChanged.Swap(new(make(chan struct{})))) })
	return err
}

func (n *Node) openNetwork() error {
	name, err := n.cfg.name()
	if err != nil {
		return err
	}
	var listener net.Listener
	if listener, n.packets, n.advertise, err = n.cfg.listen(); err != nil {
		return err
	}
	n.closers = append(n.closers, n.packets.Close)
	boot := n.dir.Identity().Boot
	n.network, err = peer.New(listener, peer.Config{
		Node: n.id, Boot: boot, Advertise: n.advertise, Secret: n.secret, Log: n.cfg.Log,
		Lost:      func(node string) { n.host.Suspect(node) },
		Foreign:   n.metStranger,
		IsRemoved: n.isRemoved,
		Removed:   n.wasRemoved,
	})
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	n.host = group.NewHost(n.network, n.cfg.Log, n.cfg.Fatal)
	n.router = route.New(route.Config{Network: n.network, Host: n.host, Boot: boot, Candidates: n.candidates})
	n.resolver = resolve.New(reader{n})
	n.codes = codes.New(n.leaseIDs)
	n.closers = append(n.closers, n.network.Close, func() error {
		n.router.Close()
		n.codes.Close()
		n.host.Close()
		n.resolver.Close()
		return nil
	})
	peer.Lookup.Serve(n.network, n.serveLookup)
	peer.Scan.Serve(n.network, n.serveScan)
	peer.Stats.Serve(n.network, n.serveStats)
	peer.Try.Serve(n.network, n.serveTry)
	peer.Digest.Serve(n.network, n.serveDigest)
	peer.Report.Serve(n.network, n.serveReport)
	peer.Await.Serve(n.network, n.serveAwait)
	n.network.ServeStream(peer.Export, n.serveExport)
	n.enroller = enrol.New(enrol.Config{
		Member: &pb.Member{Id: n.id, Name: name, Zone: n.cfg.Zone, Address: n.advertise, ReadOnly: n.cfg.ReadOnly},
		Join:   n.cfg.Join, Expect: n.cfg.Expect, Shards: n.cfg.Shards, AdminKey: n.cfg.AdminKey,
		Dir: n.dir, Network: n.network, Log: n.cfg.Log, Admit: n.admit,
	})
	return nil
}

// Failed yields the reason why the node cannot go on. Close must still be called.
func (n *Node) Failed() <-chan error { return n.failed }

func (n *Node) fail(err error) {
	select {
	case n.failed <- err:
	default:
	}
}

// Drain makes the node unready and hands its leaderships over. It still answers requests.
func (n *Node) Drain() {
	n.draining.Store(true)
	ctx, cancel := context.WithTimeout(n.ctx, stopLimit)
	defer cancel()
	n.host.Retire(ctx)
}

// Close sends or saves the last clicks and stops the node. No request may be under way.
func (n *Node) Close() error {
	n.cancel()
	n.workers.Wait()
	var errs []error
	if n.tally != nil {
		errs = append(errs, n.stopTally())
	}
	if n.gossip != nil {
		errs = append(errs, n.gossip.Close())
	}
	return errors.Join(append(errs, n.undo())...)
}

func (n *Node) undo() error {
	n.cancel()
	var errs []error
	for _, closer := range slices.Backward(n.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}

// pause waits for the next tick of d, if that is not zero, or for the control state to change. It reports whether the node is still running.
func (n *Node) pause(d time.Duration, changed <-chan struct{}) bool {
	if d > 0 {
		d = clock.UntilTick(d)
	}
	select {
	case <-time.After(d):
	case <-changed:
	case <-n.ctx.Done():
	}
	return n.ctx.Err() == nil
}
