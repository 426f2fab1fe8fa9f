package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"time"

	"hopring/client"
	"hopring/test/rig"
)

const smallCount = 10_000

// stock is one node with some number of links.
type stock struct {
	*rig.Cluster
	node *rig.Node
	api  *client.Client
	size int
	// rare is the oldest link, so that nothing finds it by luck, and one of a hundred with the tag rare.
	rare pair
	// visited are the links that visitors follow while other work goes on.
	visited []pair
}

// fill returns a stock and most of its links. Another one in a hundred has expired.
func (b *bench) fill(size int) (*stock, []pair) {
	c := rig.New(b, b.program).Found("")
	s := &stock{Cluster: c, node: c.Nodes[0], api: c.Client(c.Nodes[0]), size: size}
	s.rare = b.seed(c, 100, func(l *client.CreateLink) { l.Tags = client.Set([]string{"rare"}) })[0]
	b.seed(c, size/100, func(l *client.CreateLink) {
		l.ExpirationDate = client.Set(time.Now().Add(5 * time.Second).Format(time.RFC3339))
	})
	var links []pair
	took := seconds(func() { links = b.seed(c, size-size/100-100, nil) })
	for range 1000 {
		s.visited = append(s.visited, links[rand.IntN(len(links))])
	}
	c.Must("users", "create", "user1", "--password", "a password")
	c.Must("settings", "set", "rate_limit.logins", "off")
	b.state(fmt.Sprintf("Batch creates on one node, up to %d links", size), "/s", float64(len(links))/took, target{})
	return s, links
}

// scale measures a large node, and then every feature on it beside a small one.
func scale(b *bench) {
	small, _ := b.fill(smallCount)
	large, links := b.fill(b.large)
	b.scope(func() { b.footprint(large, links) })
	large.node.Start()
	large.Settle()
	// Collecting the links later would hold up this program's own visitors.
	debug.FreeOSMemory()
	b.features(small, large)
	b.console(small, large)
	b.jobs(small, large)
}

func (b *bench) footprint(s *stock, links []pair) {
	n := s.node
	b.awaitQuiet(n.PID())
	b.state("  disk for each link, logs included", "B", b.diskBytes(n.Data)/float64(s.size), target{most: 250})
	b.state("  peak memory while they were made", "MB", b.peakMB(n.PID()), target{most: 600})

	n.Kill()
	n.Prefix = onServerCore
	b.state("  from a start after kill -9 to the first redirect", "s", seconds(func() {
		n.Start()
		rig.Eventually(b, "it redirects", func() error {
			if status, _, err := s.api.Visit(context.Background(), "/"+s.rare.code); status != http.StatusFound {
				return fmt.Errorf("%d, %w", status, err)
			}
			return nil
		})
	}), target{most: 3})
	s.Settle()
	// A shard builds its Bloom filter at its first write, and a node in use has that in memory too.
	b.seed(s.Cluster, 1000, nil)
	b.awaitQuiet(n.PID())

	// Other paths for each round, so that none is in the cache from the round before.
	cost := func(server server) func() float64 {
		return func() float64 { cpu, _ := b.hammer(server, b.paths(uniform(links)), true); return cpu }
	}
	ours, ceiling := cost(b.hopring(s.Cluster, n)), cost(b.ceiling(links))
	ours()
	ours()
	m := alternate(b.rounds, ours, ceiling)
	b.compare(fmt.Sprintf("CPU per redirect, uniform over %d links", s.size), "µs", m[0], "bare fasthttp", m[1], target{most: 3})
	b.state("  peak memory meanwhile", "MB", b.peakMB(n.PID()), target{most: 600})
	n.Stop(b)
	n.Prefix = nil
}
