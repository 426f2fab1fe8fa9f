package load

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"hopring/client"
	"hopring/internal/wire"
)

// giveUpAfter is how many requests in a row may go unanswered before a phase stops asking.
const giveUpAfter = 32

// each calls f for 0 to n-1 on some workers, until one fails.
func (r *run) each(ctx context.Context, n, workers int, f func(c *client.Client, i int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for w := range workers {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := f(r.clients[w%len(r.clients)], i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (r *run) seed(ctx context.Context) error {
	done := r.Phase("seeding", r.Links)
	r.seeded = make([]entry, r.Links)
	err := r.each(ctx, (r.Links+wire.MaxBatch-1)/wire.MaxBatch, 4, func(c *client.Client, batch int) error {
		first := batch * wire.MaxBatch
		requests := make([]client.CreateLink, min(wire.MaxBatch, r.Links-first))
		for i := range requests {
			requests[i] = r.request(first + i)
		}
		items, err := c.CreateBatch(context.WithoutCancel(ctx), requests)
		for i, item := range items {
			if item.Error != nil {
				err = item.Error
			} else {
				r.seeded[first+i] = entry{item.Link.ShortCode, first + i}
			}
		}
		done(len(items))
		return err
	})
	r.seeded = slices.DeleteFunc(r.seeded, func(e entry) bool { return e.code == "" })
	if err != nil {
		return fmt.Errorf("seed the links: %w", err)
	}
	return nil
}

// sweep calls f on every link, and returns for how many it failed or was never reached.
func (r *run) sweep(ctx context.Context, phase string, links []entry, f func(*client.Client, entry) error) int {
	done := r.Phase(phase, len(links))
	var succeeded, failing atomic.Int64
	_ = r.each(ctx, len(links), max(r.Workers, giveUpAfter), func(c *client.Client, i int) error { // The count tells of a failure.
		err := f(c, links[i])
		done(1)
		if err == nil {
			succeeded.Add(1)
			failing.Store(0)
			return nil
		}
		if r.note(nil, "%s %s: %v", phase, links[i].code, err); failing.Add(1) >= giveUpAfter {
			return err
		}
		return nil
	})
	return len(links) - int(succeeded.Load())
}

func (r *run) readBack(ctx context.Context, links []entry) {
	r.report.Unchecked = r.sweep(ctx, "reading back", links, func(c *client.Client, e entry) error {
		link, err := c.Get(ctx, client.Ref{Code: e.code})
		switch {
		case client.StatusOf(err) == http.StatusNotFound:
			r.note(&r.report.Lost, "%s was acknowledged and is gone", e.code)
		case err != nil:
			return err
		case link.LongURL != r.destination(e.number):
			r.note(&r.report.Wrong, "%s reads back as %q", e.code, link.LongURL)
		}
		return nil
	})
	r.report.Checked = len(links) - r.report.Unchecked
}

func (r *run) remove(ctx context.Context, links []entry) {
	r.report.LeftBehind = r.sweep(ctx, "removing", links, func(c *client.Client, e entry) error {
		if err := c.Delete(ctx, client.Ref{Code: e.code}); client.StatusOf(err) != http.StatusNotFound {
			return err
		}
		return nil
	})
}
