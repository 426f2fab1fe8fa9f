package route

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/ring"
)

const (
	// A batch is full at this many commands or bytes.
	batchCommands = 512
	batchBytes    = 256 << 10
	maxInFlight   = 16
	// maxQueued bounds the memory of writes that wait for one group.
	maxQueued = 256
)

// writes gathers concurrent commands into one batch for each group.
type writes struct {
	mu    sync.Mutex
	lanes [ring.Control + 1]lane
	// waiting lists the groups that have batches queued, and queued counts their commands.
	waiting []ring.Group
	queued  int
	// wave is the last one to leave, until the next may.
	wave *wave
}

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
	tickets, w := make([]Ticket, len(commands)), &r.writes
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, command := range commands {
		b := w.open(g)
		tickets[i] = Ticket{b, len(b.commands)}
		b.commands = append(b.commands, command)
		if b.size += command.SizeVT(); urgent {
			// An edit's answer is the whole link, which can be far larger than the edit.
			b.size += batchBytes / 64
		}
		b.urgent = b.urgent || urgent
	}
	// So many at once are worth their messages, and are part of a job that waits for no wave.
	if len(commands) >= bulk || len(w.lanes[g].queued) > 1 {
		r.release(g, nil)
	}
	r.advance()
	return tickets
}

// open returns the batch that takes the next command. If too much is waiting, that batch has already failed.
func (w *writes) open(g ring.Group) *batch {
	l := &w.lanes[g]
	if n := len(l.queued); n > 0 && !l.queued[n-1].full() {
		w.queued++
		return l.queued[n-1]
	}
	b := &batch{opened: time.Now(), done: make(chan struct{})}
	if len(l.queued) == maxQueued {
		b.err = fmt.Errorf("%s: %w, or it is too busy", ring.Name(g), ErrUnavailable)
		close(b.done)
		return b
	}
	if l.queued, w.queued = append(l.queued, b), w.queued+1; !slices.Contains(w.waiting, g) {
		w.waiting = append(w.waiting, g)
	}
	return b
}

// release sends as many of a group's batches as it has room for, as part of a wave unless that is nil. The caller holds the lock.
func (r *Router) release(g ring.Group, in *wave) {
	w := &r.writes
	l := &w.lanes[g]
	for len(l.queued) > 0 && len(l.inFlight) < maxInFlight {
		b := l.queued[0]
		l.queued, w.queued = slices.Delete(l.queued, 0, 1), w.queued-len(b.commands)
		l.lastSequence++
		l.inFlight = append(l.inFlight, l.lastSequence)
		message := &pb.Batch{
			Format: fsm.Format, Sender: r.cfg.Network.Self(), Boot: r.cfg.Boot,
			Sequence: l.lastSequence, Floor: l.inFlight[0], Commands: b.commands,
		}
		if in != nil {
			in.unanswered, in.commands = in.unanswered+1, in.commands+len(b.commands)
		}
		r.spawn(func() { r.send(g, b, message, in) })
	}
}

func (r *Router) send(g ring.Group, b *batch, message *pb.Batch, in *wave) {
	ctx, cancel := context.WithDeadline(r.ctx, b.opened.Add(Patience))
	defer cancel()
	var encoded []byte
	if encoded, b.err = message.MarshalVT(); b.err == nil {
		b.answer, b.err = r.Deliver(ctx, g, encoded, b.urgent)
	}
	if b.err == nil && len(b.answer.GetResults()) != len(b.commands) {
		b.err = fmt.Errorf("%s has heard from a later start of this node: is a copy of its data folder running elsewhere, or was this one restored from a copy?", ring.Name(g))
	}
	w := &r.writes
	w.mu.Lock()
	defer w.mu.Unlock()
	close(b.done)
	w.lanes[g].inFlight = slices.DeleteFunc(w.lanes[g].inFlight, func(sequence uint64) bool { return sequence == message.Sequence })
	if in != nil {
		in.answered()
	}
	r.advance()
}
