package main

import (
	"context"
	"fmt"
	"time"

	"hopring/client"
	"hopring/test/rig"
)

// latency returns a measurement of one call's mean time, in milliseconds.
func (b *bench) latency(call func() error) func() float64 {
	return func() float64 {
		calls, start := 0, time.Now()
		for ; time.Since(start) < 200*time.Millisecond; calls++ {
			b.check(call())
		}
		return time.Since(start).Seconds() * 1000 / float64(calls)
	}
}

// features times the API on a small and a large cluster, and redirects that do more than a lookup.
func features(b *bench) {
	ctx := context.Background()
	type call struct {
		name string
		run  func() error
	}
	calls := func(size int) []call {
		c := rig.New(b, b.program).Found("")
		api := c.Client(c.Nodes[0])
		// The oldest, so that nothing finds them by luck.
		rare := b.seed(c, 100, func(l *client.CreateLink) { l.Tags = client.Set([]string{"rare"}) })[0]
		b.seed(c, size-100, nil)
		c.Must("users", "create", "user1", "--password", "a password")
		c.Must("settings", "set", "rate_limit.logins", "off")
		page := func(f client.Filter) func() error {
			return func() error {
				f.PageSize = 50
				for _, err := range api.Links(ctx, f) {
					return err
				}
				return fmt.Errorf("nothing matches %+v", f)
			}
		}
		ref, edits := client.Ref{Code: rare.code}, 0
		return []call{
			{"A page of 50 links", page(client.Filter{})},
			{"A page by tag", page(client.Filter{Tag: "rare"})},
			{"A page by destination", page(client.Filter{URL: rare.url})},
			{"A page by common text", page(client.Filter{Text: "newsletter"})},
			{"`hopring links list`", func() error { c.Must("links", "list"); return nil }},
			{"An edit", func() error {
				edits++
				_, err := api.Update(ctx, ref, client.PatchLink{LinkFields: client.LinkFields{Title: client.Set(fmt.Sprint(edits))}})
				return err
			}},
			{"A link's history", func() error { _, err := api.History(ctx, ref); return err }},
			{"A QR code", func() error { _, err := api.QR(ctx, ref, "png", 512); return err }},
			{"A login", func() error { _, err := api.LogIn(ctx, "user1", "a password"); return err }},
		}
	}
	b.scope(func() {
		large, small := calls(manyLinks), calls(1000)
		for i := range large {
			m := alternate(b.rounds, b.latency(large[i].run), b.latency(small[i].run))
			b.compare(large[i].name+", among a million", "ms", m[0], "a thousand", m[1], target{})
		}
	})

	c := rig.New(b, b.program)
	c.Add("").Prefix = onServerCore
	c.Found()
	const few = 1000
	node, api := b.hopring(c, c.Nodes[0]), c.Client(c.Nodes[0])
	costOf := func(shape func(*client.CreateLink)) func() float64 {
		return b.cost(node, b.paths(zipf(b.seed(c, few, shape))), true)
	}
	plain := costOf(nil)
	var hosts []string
	for i := range 100_000 {
		hosts = append(hosts, fmt.Sprintf("host%d.example", i))
	}
	blocking := func() float64 {
		_, err := api.ChangeBlocklist(ctx, hosts, nil)
		b.check(err)
		cost := plain()
		_, err = api.ChangeBlocklist(ctx, nil, hosts)
		b.check(err)
		return cost
	}
	m := alternate(b.rounds, plain, costOf(func(l *client.CreateLink) {
		l.Rules = client.Set([]client.Rule{{Device: []string{"ios"}, To: destination()}, {Language: []string{"de"}, To: destination()}})
		l.Variants = client.Set([]client.Variant{{Name: "a", Weight: 1, To: destination()}, {Name: "b", Weight: 1, To: destination()}})
	}), blocking)
	b.compare("CPU per redirect with rules and variants", "µs", m[1], "a plain one", m[0], target{})
	b.compare("CPU per redirect with 100,000 hosts blocked", "µs", m[2], "none", m[0], target{})
}
