// Package load drives a mix of redirects and creates against a cluster, and checks every answer.
//
// Invariants: it follows no redirect; each phase is bounded by a count or a
// time; every link that it makes is tagged, and removed unless it is to be kept.
package load

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"hopring/client"
)

// Tag marks the links that the harness makes.
const Tag = "hopring-load"

// Limits on a run, which keep its memory bounded.
const (
	MaxLinks    = 50_000_000
	MaxDuration = 24 * time.Hour
	MaxWorkers  = 10_000
)

// Config describes a run.
type Config struct {
	URLs []string
	Key  string
	// Links is how many are made before the clock starts.
	Links    int
	Duration time.Duration
	Workers  int
	// Reads redirects are asked for to every Writes creates.
	Reads, Writes int
	// Uniform picks links evenly; otherwise they follow Zipf's law, as real traffic does.
	Uniform bool
	// Rate is requests a second in all, or zero for as many as the cluster answers.
	Rate float64
	Keep bool
	// Phase is called as each phase begins, with its steps. It returns what to tell of steps done.
	Phase func(name string, steps int) (done func(steps int))
}

// Check refuses a run that makes no sense.
func (c *Config) Check() error {
	switch {
	case c.Reads < 0 || c.Writes < 0 || c.Reads+c.Writes == 0:
		return errors.New("--mix must be READS:WRITES, such as 100:1")
	case c.Links < 0 || c.Links > MaxLinks || c.Links == 0 && c.Reads > 0:
		return fmt.Errorf("--links must be from 1 to %d, or 0 if the mix has no reads", MaxLinks)
	case c.Duration <= 0 || c.Duration > MaxDuration:
		return fmt.Errorf("--duration must be above 0 and at most %v", MaxDuration)
	case c.Workers < 1 || c.Workers > MaxWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", MaxWorkers)
	case !(c.Rate >= 0):
		return errors.New("--rate must not be negative")
	}
	return nil
}

// entry is a link that the cluster has acknowledged. Its destination follows from its number.
type entry struct {
	code   string
	number int
}

type run struct {
	Config
	id string
	// clients has one for each node, which tries that node first.
	clients []*client.Client
	seeded  []entry

	mu      sync.Mutex
	created []entry
	report  Report
}

// Run seeds, drives, checks and cleans up. If ctx ends early, it still checks and cleans up what it made.
func Run(ctx context.Context, cfg Config) (*Report, error) {
	r := &run{Config: cfg, id: strings.ToLower(rand.Text()[:8])}
	for i := range cfg.URLs {
		c, err := client.New(slices.Concat(cfg.URLs[i:], cfg.URLs[:i]), cfg.Key)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		r.clients = append(r.clients, c)
	}
	err := r.seed(ctx)
	if err == nil {
		r.drive(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	all := slices.Concat(r.seeded, r.created)
	if err == nil {
		r.readBack(ctx, all)
	}
	if !cfg.Keep && len(all) > 0 {
		r.remove(ctx, all)
	}
	return &r.report, err
}

// destination is 100 bytes, on a host that is reserved for examples.
func (r *run) destination(number int) string {
	return fmt.Sprintf("https://example.com/hopring-load/%s/%010d?utm_source=load&utm_medium=test&utm_campaign=abcd", r.id, number)
}

func (r *run) request(number int) client.CreateLink {
	request := client.CreateLink{LongURL: r.destination(number)}
	request.Tags = client.Set([]string{Tag})
	if !r.Keep {
		// If the harness is killed, its links still go away by themselves.
		request.ExpirationDate = client.Set(time.Now().Add(2 * MaxDuration).UTC().Format(time.DateOnly))
	}
	return request
}
