package fsm

import (
	"errors"
	"sync/atomic"

	"hopring/internal/pb"
	"hopring/ring"
)

// ErrNoState means that this node does not hold the shard.
var ErrNoState = errors.New("this node has no copy of the shard")

// Watcher is told of changes to a shard once they can be read.
type Watcher interface {
	// LinksChanged says that a key which had links has others now.
	LinksChanged(key []byte)
	// ShardReplaced says that any key of the shard may have changed.
	ShardReplaced(shard ring.Group)
}

// Shard is the state machine that holds links and their clicks.
type Shard struct {
	Machine
	watcher Watcher
	// edited is the last entry that may have changed a link that was there.
	edited atomic.Uint64
}

// Shard opens one shard's machine, which may be empty.
func (s *Store) Shard(g ring.Group, w Watcher) (*Shard, error) {
	shard := &Shard{watcher: w}
	return shard, shard.open(s, g, shard)
}

func (s *Shard) run(t *txn, command *pb.Command) *pb.Result {
	switch op := command.Op.(type) {
	case *pb.Command_CreateLink:
		return createLink(t, op.CreateLink)
	case *pb.Command_UpdateLink:
		return updateLink(t, op.UpdateLink)
	case *pb.Command_DeleteLink:
		return deleteLink(t, op.DeleteLink)
	case *pb.Command_AddClicks:
		return addClicks(t, op.AddClicks)
	case *pb.Command_PutHoldings:
		return putHoldings(t, op.PutHoldings)
	case *pb.Command_SpendVisit:
		return spendVisit(t, op.SpendVisit)
	case *pb.Command_Purge:
		return purge(t, op.Purge)
	case *pb.Command_ForgetDays:
		return forgetDays(t, op.ForgetDays)
	}
	return nil
}

func (s *Shard) changed(t *txn, index uint64) error {
	if t == nil || len(t.changed) > 0 {
		s.edited.Store(index)
	}
	if t == nil {
		s.watcher.ShardReplaced(s.group)
		return nil
	}
	for _, key := range t.changed {
		s.watcher.LinksChanged(key)
	}
	return nil
}

// Lookup returns the links under a key as this replica has them.
func (s *Shard) Lookup(request *pb.LookupRequest) (*pb.LookupReply, error) {
	// Taken first, so that the links are at least that new.
	reply := &pb.LookupReply{Applied: s.Applied().Index}
	reply.Edited = s.edited.Load()
	r := s.read()
	reply.Bucket = r.bucket(request.Key)
	for _, l := range reply.Bucket.Links {
		if request.WithClicks {
			reply.Clicks = append(reply.Clicks, r.clicks(request.Key, l))
		}
		if request.WithHistory {
			reply.Histories = append(reply.Histories, r.history(request.Key, l))
		}
	}
	return reply, s.checkRead(r, reply.Applied)
}

// checkRead ends a read that began at index. A shard that was dropped meanwhile looks empty, which must not pass for "no such link".
func (s *Shard) checkRead(r *rows, index uint64) error {
	if now := s.Applied().Index; now == 0 || now < index {
		return ErrNoState
	}
	return r.err
}
