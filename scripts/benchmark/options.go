package main

import (
	"context"
	"fmt"

	"hopring/client"
	"hopring/test/rig"
)

// options measures redirects that do more than a lookup.
func options(b *bench) {
	ctx := context.Background()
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
