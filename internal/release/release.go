// Package release polls the vanity sources, and makes versions live when they are due. It works on the control leader.
//
// Invariant: the control group decides what each command does, so two nodes that both think they lead release nothing twice.
package release

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"hopring/fsm"
	"hopring/internal/clock"
	"hopring/internal/pb"
	"hopring/internal/vanity"
)

const lookEvery = 200 * time.Millisecond

// Releaser is the running job.
type Releaser struct {
	Leading func() bool
	View    func() *fsm.View
	Propose func(context.Context, *pb.VanityCommand) (*pb.VanityOutcome, error)
	// IsRefusal tells an answer from the lack of one.
	IsRefusal func(error) bool
	Log       *slog.Logger
}

// poller is what this node remembers of one source. It belongs to whoever holds busy.
type poller struct {
	busy  sync.Mutex
	asked time.Time
	// The validators are good for this URL, while the control group has seen this meaning.
	url  string
	seen []byte
	validators
}

// Run returns when ctx ends.
func (r *Releaser) Run(ctx context.Context) {
	var polls sync.WaitGroup
	defer polls.Wait()
	pollers := map[uint32]*poller{}
	for clock.Tick(ctx, lookEvery) {
		view := r.View()
		if len(view.Vanity.Environments) == 0 || view.Cluster.Restoring != "" || !r.Leading() {
			clear(pollers)
			continue
		}
		for _, e := range view.Vanity.Environments {
			if now := time.Now().UnixMilli(); vanity.Due(e.Promotion, now) || vanity.Due(e.Fetched, now) {
				_, _ = r.Propose(ctx, &pb.VanityCommand{Environment: e.Name, At: now, Op: &pb.VanityCommand_Tick{Tick: true}}) // It is still due next time.
			}
			if pollers[e.Id] == nil {
				pollers[e.Id] = &poller{}
			}
			if p := pollers[e.Id]; e.Source != nil && p.busy.TryLock() {
				polls.Go(func() {
					defer p.busy.Unlock()
					r.poll(ctx, view, e, p)
				})
			}
		}
	}
}

func (r *Releaser) poll(ctx context.Context, view *fsm.View, e *pb.Environment, p *poller) {
	if p.url == e.Source.Url && time.Since(p.asked).Milliseconds() < e.Source.Poll {
		return
	}
	if p.url != e.Source.Url || !bytes.Equal(p.seen, e.Seen) {
		p.url, p.seen, p.validators = e.Source.Url, e.Seen, validators{}
	}
	p.asked = time.Now()
	f, next := fetch(ctx, view, e, p.validators)
	if f.File != nil && bytes.Equal(f.File.Meaning, f.Seen) {
		f.File = nil
	}
	err := r.report(ctx, e, f)
	if r.IsRefusal(err) && f.File != nil {
		f.File, f.Failure = nil, "its file cannot go live: "+err.Error()
		err = r.report(ctx, e, f)
	}
	// Only a good file is not asked for again. A bad one may pass once the settings have changed.
	if p.validators = (validators{}); err == nil && f.Failure == "" {
		if p.validators = next; f.File != nil {
			p.seen = f.File.Meaning
		}
	}
}

// report tells the control group what is news to it.
func (r *Releaser) report(ctx context.Context, e *pb.Environment, f *pb.Fetched) error {
	if ctx.Err() != nil {
		return errors.New("stopping")
	}
	if f.File == nil && f.Failure == e.Source.Failure {
		return nil
	}
	command := &pb.VanityCommand{Environment: e.Name, At: time.Now().UnixMilli(), Op: &pb.VanityCommand_Fetched{Fetched: f}}
	_, err := r.Propose(ctx, command)
	if err == nil && f.Failure != "" && e.Source.Failure == "" {
		r.Log.Warn("a vanity source is failing; the last good version goes on", "environment", e.Name, "cause", f.Failure)
	}
	return err
}
