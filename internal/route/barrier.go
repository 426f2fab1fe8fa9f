package route

import (
	"context"
	"fmt"
	"time"

	"hopring/internal/pb"
	"hopring/ring"
)

// roundLimit keeps a round that has no hope from holding up those who came after it began.
const roundLimit = time.Second

// Barrier is the point in a group's log that a linearizable read must have seen.
type Barrier struct {
	Index  uint64
	Leader string
}

// rounds lets concurrent reads share a question to the leader. It is guarded by destination.mu.
type rounds struct {
	running bool
	// next has not begun, so whoever joins it arrived before it does.
	next *round
}

type round struct {
	done    chan struct{}
	barrier Barrier
	err     error
}

// Barrier returns a barrier that covers every write acknowledged before the call.
func (r *Router) Barrier(ctx context.Context, g ring.Group) (Barrier, error) {
	for r.ctx.Err() == nil {
		next := r.join(g)
		select {
		case <-next.done:
			if next.err == nil {
				return next.barrier, nil
			}
		case <-ctx.Done():
			return Barrier{}, unavailable(g)
		}
	}
	return Barrier{}, unavailable(g)
}

func unavailable(g ring.Group) error {
	return fmt.Errorf("%s: %w; more than half of its voters must be running", ring.Name(g), ErrUnavailable)
}

func (r *Router) join(g ring.Group) *round {
	d := &r.groups[g]
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.rounds.next == nil {
		d.rounds.next = &round{done: make(chan struct{})}
	}
	if !d.rounds.running {
		d.rounds.running = true
		r.spawn(func() { r.runRounds(g) })
	}
	return d.rounds.next
}

func (r *Router) runRounds(g ring.Group) {
	d := &r.groups[g]
	for {
		d.mu.Lock()
		current := d.rounds.next
		d.rounds.next, d.rounds.running = nil, current != nil
		d.mu.Unlock()
		if current == nil {
			return
		}
		req := &pb.LeaderRequest{Group: g}
		if local := r.cfg.Host.Group(g); local != nil {
			req.Term = local.Term()
		}
		ctx, cancel := context.WithTimeout(r.ctx, roundLimit)
		reply, leader, err := r.ask(ctx, req)
		cancel()
		current.barrier, current.err = Barrier{reply.GetReadIndex(), leader}, err
		close(current.done)
	}
}
