package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"hopring/internal/backup"
	"hopring/internal/pb"
	"hopring/internal/peer"
	"hopring/internal/route"
	"hopring/internal/wire"
	"hopring/ring"
)

const (
	// frameBytes is the size of the pieces in which links travel, in a backup and in a restore's log entries.
	frameBytes = 128 << 10
	// exportStall is how long a backup may stand still, which its reader's disk can make it do.
	exportStall = 2 * time.Minute
)

// Backup is a backup whose sources have been found.
type Backup struct {
	// Unconfirmed lists the groups that are taken from a survivor, without a leader's word that it has everything.
	Unconfirmed []string
	// LeftOut lists the shards that have no survivor.
	LeftOut []string

	node    *Node
	sources []source
	stale   bool
}

// source is where a shard is read, and the index that it must have reached.
type source struct {
	shard ring.Group
	node  string
	index uint64
}

// BeginBackup finds a source for each shard. It covers every write acknowledged before the call,
// unless the options let the freshest survivor stand in for a leader.
func (n *Node) BeginBackup(ctx context.Context, o wire.BackupOptions) (*Backup, error) {
	if _, err := n.linkView(); err != nil {
		return nil, err
	}
	b := &Backup{node: n, stale: o.Stale || o.Partial}
	facts := n.facts(ctx)
	for _, g := range facts.Groups() {
		from := source{g.ID, g.Freshest, 0}
		switch {
		// A leader that has just lost its voters has not stepped down yet.
		case !b.stale || g.Leader != "" && facts.HasQuorum(g.Members.Voters):
			limited, cancel := context.WithTimeout(ctx, route.Patience)
			barrier, err := n.router.Barrier(limited, g.ID)
			if cancel(); err != nil {
				return nil, fmt.Errorf("%w; if they are gone for good, use --stale", err)
			}
			from.node, from.index = barrier.Leader, barrier.Index
		case g.Freshest != "":
			b.Unconfirmed = append(b.Unconfirmed, ring.Name(g.ID))
		case o.Partial:
			b.LeftOut = append(b.LeftOut, ring.Name(g.ID))
			continue
		default:
			return nil, Refusal(fmt.Sprintf("no running node has a copy of %s; start one that held it, or leave its links out with --partial", ring.Name(g.ID)))
		}
		if g.ID != ring.Control {
			b.sources = append(b.sources, from)
		}
	}
	return b, nil
}

// Stream writes the backup. After an error the file has no checksum, so nothing will take it for whole.
func (b *Backup) Stream(ctx context.Context, out io.Writer) error {
	w, err := backup.NewWriter(out)
	if err != nil {
		return err
	}
	n := b.node
	for _, from := range b.sources {
		request := &pb.ExportRequest{Shard: from.shard, MinIndex: from.index}
		// This node's own copy spares the network, which between zones is the slow part.
		if _, err := n.replicaAt(ctx, request.Shard, from.index); from.node == n.id || from.index > 0 && err == nil {
			from.node = n.id
		}
		if err := n.exportFrom(ctx, from.node, request, w.Links); err != nil {
			return fmt.Errorf("read %s: %w", ring.Name(request.Shard), err)
		}
	}
	// Read last, so that it knows every owner of the links above.
	view, err := n.FreshView(ctx)
	if err != nil && !b.stale {
		return err
	}
	return w.Finish(view.Data(), view.VanityFiles()...)
}

func (n *Node) exportFrom(ctx context.Context, node string, request *pb.ExportRequest, use func(*pb.Holdings) error) error {
	if node == n.id {
		return n.export(ctx, request, use)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := n.network.Stream(ctx, node, peer.Export)
	if err != nil {
		return err
	}
	stream := conn.WithStall(exportStall)
	for err = peer.Send(stream, request); err == nil; {
		frame := &pb.Holdings{}
		if err = peer.Receive(stream, frame); err == nil {
			if len(frame.Holdings)+len(frame.Ledgers) == 0 {
				return nil
			}
			err = use(frame)
		}
	}
	return err
}

func (n *Node) serveExport(ctx context.Context, conn *peer.Conn) {
	stream, request := conn.WithStall(exportStall), &pb.ExportRequest{}
	if peer.Receive(stream, request) != nil {
		return
	}
	send := func(frame *pb.Holdings) error { return peer.Send(stream, frame) }
	// Without the empty frame, the other end knows that it failed.
	if n.export(ctx, request, send) == nil {
		_ = send(&pb.Holdings{})
	}
}

// export hands use all of this node's copy of a shard, as it is at one moment.
func (n *Node) export(ctx context.Context, request *pb.ExportRequest, use func(*pb.Holdings) error) error {
	r, err := n.replicaAt(ctx, request.Shard, request.MinIndex)
	if err != nil {
		return err
	}
	snapshot, err := r.state.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if snapshot.Applied.Index < max(request.MinIndex, 1) {
		return fmt.Errorf("the copy has just been moved away: %w", ErrUnavailable)
	}
	return snapshot.Export(frameBytes, func(frame *pb.Holdings) error { return cmp.Or(ctx.Err(), use(frame)) })
}
