package fsm

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"

	"hopring/internal/pb"
)

// keptDigests lets a few operators verify at once.
const keptDigests = 4

// ErrNoDigest means that the machine did not apply the entry that asked for a digest, but was sent a later state, or restarted.
var ErrNoDigest = errors.New("the replica passed that point without taking a checksum")

// digest is the checksum of the state just after one entry. Every replica takes it at the same entry, so writes need not pause.
type digest struct {
	index uint64
	done  chan struct{}
	reply *pb.DigestReply
	err   error
}

func (m *Machine) startDigest() error {
	snapshot, err := m.Snapshot()
	if err != nil {
		return err
	}
	d := &digest{index: snapshot.Applied.Index, done: make(chan struct{})}
	m.mu.Lock()
	m.digests = append(m.digests[max(0, len(m.digests)+1-keptDigests):], d)
	m.mu.Unlock()
	m.store.workers.Go(func() {
		defer close(d.done)
		hash := sha256.New()
		d.err = errors.Join(snapshot.Stream(stoppable{m.store.ctx, hash}), snapshot.Close())
		d.reply = &pb.DigestReply{Checksum: hash.Sum(nil), Applied: snapshot.Applied}
	})
	return nil
}

// stoppable keeps a node that is stopping from waiting for a pass over a whole shard.
type stoppable struct {
	ctx context.Context
	io.Writer
}

func (s stoppable) Write(b []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Writer.Write(b)
}

// Digest waits for the checksum that the entry at index asked for, which must have been applied.
func (m *Machine) Digest(ctx context.Context, index uint64) (*pb.DigestReply, error) {
	m.mu.Lock()
	digests := m.digests
	m.mu.Unlock()
	i := slices.IndexFunc(digests, func(d *digest) bool { return d.index == index })
	if i < 0 {
		return nil, ErrNoDigest
	}
	select {
	case <-digests[i].done:
		return digests[i].reply, digests[i].err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
