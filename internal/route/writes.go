package route

import (
	"context"
	"fmt"
	"slices"
	"time"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/ring"
)

const (
	// A batch is full at this many commands or bytes.
	batchCommands = 512
	batchBytes    = 256 << 10
	// linger is how long a batch waits for the one before it. Between zones a
	// round trip is longer, and waiting it out would double each write's time.
	linger      = 20 * time.Millisecond
	maxInFlight = 16
	// maxQueued bounds the memory of writes that wait for one group.
	maxQueued = 256
)

// lane gathers one group's concurrent commands into batches. It is guarded by destination.mu.
type lane struct {
	queued       []*batch
	inFlight     []uint64
	lastSequence uint64
}

type batch struct {
	commands []*pb.Command
	size     int
	urgent   bool
	opened   time.Time
	timer    *time.Timer

	done   chan struct{}
	answer *pb.Answer
	err    error
}

func (b *batch) full() bool { return len(b.commands) >= batchCommands || b.size >= batchBytes }

// Ticket is a command on its way.
type Ticket struct {
	batch *batch
	i     int
}

// Wait returns the command's result and its place in the log. It takes at most Patience.
func (t Ticket) Wait() (result *pb.Result, index uint64, err error) {
	<-t.batch.done
	if t.batch.err != nil {
		return nil, 0, t.batch.err
	}
	return t.batch.answer.Results[t.i], t.batch.answer.Index, nil
}

// Submit sends commands to a group. If they are urgent, its followers apply them without delay.
func (r *Router) Submit(g ring.Group, urgent bool, commands ...*pb.Command) []Ticket {
	tickets := make([]Ticket, len(commands))
	d := &r.groups[g]
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, command := range commands {
		b := d.lane.open(g)
		tickets[i] = Ticket{b, len(b.commands)}
		b.commands = append(b.commands, command)
		if b.size += command.SizeVT(); urgent {
			// An edit's answer is the whole link, which can be far larger than the edit.
			b.size += batchBytes / 64
		}
		b.urgent = b.urgent || urgent
	}
	r.release(g)
	return tickets
}

// open returns the batch that takes the next command. If too much is waiting, that batch has already failed.
func (l *lane) open(g ring.Group) *batch {
	if n := len(l.queued); n > 0 && !l.queued[n-1].full() {
		return l.queued[n-1]
	}
	b := &batch{opened: time.Now(), done: make(chan struct{})}
	if len(l.queued) < maxQueued {
		l.queued = append(l.queued, b)
	} else {
		b.err = fmt.Errorf("%s: %w, or it is too busy", ring.Name(g), ErrUnavailable)
		close(b.done)
	}
	return b
}

// release sends the batches whose turn has come. The caller holds the lock.
func (r *Router) release(g ring.Group) {
	d := &r.groups[g]
	l := &d.lane
	for len(l.queued) > 0 && len(l.inFlight) < maxInFlight {
		b := l.queued[0]
		if len(l.inFlight) > 0 && !b.full() && time.Since(b.opened) < linger {
			if b.timer == nil {
				b.timer = time.AfterFunc(linger, func() {
					d.mu.Lock()
					defer d.mu.Unlock()
					r.release(g)
				})
			}
			return
		}
		if b.timer != nil {
			b.timer.Stop()
		}
		l.queued = slices.Delete(l.queued, 0, 1)
		l.lastSequence++
		l.inFlight = append(l.inFlight, l.lastSequence)
		message := &pb.Batch{
			Format: fsm.Format, Sender: r.cfg.Network.Self(), Boot: r.cfg.Boot,
			Sequence: l.lastSequence, Floor: l.inFlight[0], Commands: b.commands,
		}
		r.spawn(func() { r.send(g, b, message) })
	}
}

func (r *Router) send(g ring.Group, b *batch, message *pb.Batch) {
	ctx, cancel := context.WithDeadline(r.ctx, b.opened.Add(Patience))
	defer cancel()
	b.answer, b.err = r.Deliver(ctx, g, message, b.urgent)
	if b.err == nil && len(b.answer.GetResults()) != len(b.commands) {
		b.err = fmt.Errorf("%s has heard from a later start of this node: is a copy of its data folder running elsewhere, or was this one restored from a copy?", ring.Name(g))
	}
	close(b.done)

	d := &r.groups[g]
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lane.inFlight = slices.DeleteFunc(d.lane.inFlight, func(sequence uint64) bool { return sequence == message.Sequence })
	r.release(g)
}
