// Package enrol brings an empty node into a cluster, by founding one with others or by joining one.
//
// Invariants: a cluster is founded only when every --join address says that it
// is empty; a node is bound to one founding at a time, durably; a founding
// takes effect only once every founder is bound to it.
package enrol

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"hopring/internal/clock"
	"hopring/internal/datadir"
	"hopring/internal/pb"
	"hopring/internal/peer"
)

const roundEvery = 100 * time.Millisecond

// Config describes the node and what it was told to do.
type Config struct {
	// Member.Zone is empty if none was given.
	Member *pb.Member
	Join   []string
	Expect int
	Shards int
	// AdminKey is empty if the operator chose none.
	AdminKey string

	Dir     *datadir.Dir
	Network *peer.Network
	Log     *slog.Logger
	// Admit adds another node to this node's cluster.
	Admit func(context.Context, *pb.Member) error
}

// Refusal is a reason not to enrol that trying again will not cure.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Enroller speaks for one node to nodes outside its cluster.
type Enroller struct {
	cfg Config

	mu sync.Mutex
	// proposing is this node's own founding, while the others are being asked.
	proposing *pb.Founding
	// heard holds the addresses of the empty nodes that have been in touch.
	heard map[string]bool
}

// New starts answering introductions.
func New(cfg Config) *Enroller {
	e := &Enroller{cfg: cfg, heard: map[string]bool{}}
	cfg.Network.ServeStream(peer.Introduction, e.serve)
	return e
}

// Run returns once the data folder names a cluster.
func (e *Enroller) Run(ctx context.Context) error {
	began, said := time.Now(), ""
	for e.cfg.Dir.Identity().Cluster == "" {
		waiting := e.round(ctx)
		if waiting == nil {
			continue
		}
		if errors.As(waiting, new(Refusal)) {
			return waiting
		}
		// Nodes that start together find each other within a moment, which is not worth a line.
		if waiting.Error() != said && time.Since(began) > time.Second {
			said = waiting.Error()
			e.cfg.Log.Info("waiting to enter a cluster", "reason", said)
		}
		if !clock.Sleep(ctx, min(roundEvery+time.Since(began)/50, time.Second)) {
			return ctx.Err()
		}
	}
	return nil
}

// round takes the next step that the other nodes allow, or says what it is waiting for.
func (e *Enroller) round(ctx context.Context) error {
	s := e.survey(ctx)
	for _, other := range s.met {
		if other.Cluster == "" {
			continue
		}
		if e.isFounder(other.Founding) {
			return e.commit(other.Founding)
		}
		return e.join(ctx, other.Member.Address)
	}
	if err := s.lockedOut(); err != nil {
		return err
	}
	if bound := e.cfg.Dir.Identity().Founding; bound != nil {
		return e.awaitProposer(bound, s)
	}
	if len(e.cfg.Join) > 0 && e.cfg.Expect == 0 {
		return errors.Join(s.silence(), errors.New("no --join address belongs to a cluster yet; to form a new one, give each node --expect"))
	}
	return e.found(ctx, s)
}

// CheckSeeds refuses to go on if this node's cluster is not the one that its --join addresses are in.
func (e *Enroller) CheckSeeds(ctx context.Context) error {
	ours, s := e.cfg.Dir.Identity().Cluster, e.survey(ctx)
	for _, other := range s.met {
		if other.Cluster != "" && other.Cluster != ours {
			return Refusal(fmt.Sprintf("the node at %s belongs to another cluster (%s) than this data folder (%s); to join it, start on an empty folder",
				other.Member.Address, other.Cluster, ours))
		}
	}
	return s.lockedOut()
}

func (e *Enroller) isFounder(f *pb.Founding) bool {
	return slices.ContainsFunc(f.GetCluster().GetMembers(), func(m *pb.Member) bool { return m.Id == e.cfg.Member.Id })
}

// commit makes this node a founder.
func (e *Enroller) commit(f *pb.Founding) error {
	return e.record(func(id *pb.Identity) { id.Cluster, id.Founding = f.Cluster.Id, f })
}

func (e *Enroller) record(change func(*pb.Identity)) error {
	if err := e.cfg.Dir.Update(change); err != nil {
		return Refusal("write to the data folder: " + err.Error())
	}
	return nil
}

func (e *Enroller) join(ctx context.Context, address string) error {
	reply, err := e.meet(ctx, address, &pb.Meeting{Join: true})
	if err != nil {
		return fmt.Errorf("cannot join through %s: %w", address, err)
	}
	return e.record(func(id *pb.Identity) { id.Cluster, id.Founding = reply.Cluster, nil })
}
