package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"

	"hopring/internal/load"
	"hopring/test/rig"
)

const (
	linkCount = 100_000
	// samples is how many requests wrk cycles through.
	samples = 400_000
)

const wrkScript = `
local requests, i = {}, 0
function init(args)
  wrk.headers["User-Agent"] = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
  wrk.headers["Referer"] = "https://news.example.org/today"
  if args[2] ~= "" then wrk.headers["Host"] = args[2] end
  -- Through a balancer, as in production, and from many visitors.
  for path in io.lines(args[1]) do
    wrk.headers["X-Forwarded-For"] = string.format("198.18.%d.%d", math.random(0, 255), math.random(0, 255))
    requests[#requests + 1] = wrk.format("GET", path)
  end
end
function request() i = i % #requests + 1; return requests[i] end
function done(s, latency) io.write(string.format("\nRESULT %d %d %d %d\n", latency:percentile(99), s.requests, s.errors.status, s.errors.connect + s.errors.read + s.errors.write + s.errors.timeout)) end
`

// paths writes a file of paths to ask for.
func (b *bench) paths(pick func() string) string {
	var text strings.Builder
	for range samples {
		text.WriteString("/" + pick() + "\n")
	}
	return b.write("paths", text.String())
}

func uniform(links []pair) func() string {
	return func() string { return links[rand.IntN(len(links))].code }
}

func zipf(links []pair) func() string {
	return func() string { return links[load.Zipf(rand.Float64(), len(links))].code }
}

// hammer runs wrk for a round. It returns the server's CPU per request and the 99th percentile, in microseconds. Every request must be found, or else none.
func (b *bench) hammer(s server, paths string, found bool) (cpu, p99 float64) {
	script, before := b.write("script.lua", wrkScript), b.cpu(s.pids...)
	command := slices.Concat(onClientCore, []string{"wrk", "-t1", "-c64", "-d", b.duration.String(), "-s", script, "http://" + s.address, "--", paths, s.host})
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	_, result, _ := strings.Cut(string(out), "RESULT")
	var requests, notFound, failed int
	if _, scanErr := fmt.Sscan(result, &p99, &requests, &notFound, &failed); err != nil || scanErr != nil || failed > 0 || found && notFound > 0 || !found && notFound < requests {
		b.Fatalf("wrk: %v\n%s", err, out)
	}
	if s.flush != nil {
		s.flush()
	}
	return float64((b.cpu(s.pids...) - before).Microseconds()) / float64(requests), p99
}

// costAndTail returns the two measurements of hammer. The second is of the round that the first ran.
func (b *bench) costAndTail(s server, paths string, found bool) (cpu, tail func() float64) {
	// The peers load every link before they start, and this round does that for the cache.
	_, p99 := b.hammer(s, paths, found)
	return func() (cpu float64) { cpu, p99 = b.hammer(s, paths, found); return cpu }, func() float64 { return p99 }
}

func (b *bench) cost(s server, paths string, found bool) func() float64 {
	cpu, _ := b.costAndTail(s, paths, found)
	return cpu
}

func redirects(b *bench) {
	c := rig.New(b, b.program)
	c.Add("").Prefix = onServerCore
	c.Found()
	// nginx's map ignores letter case and refuses two keys that differ only in it, which Hopring never makes.
	links := b.seed(c, linkCount, nil)
	ours, ceiling, nginx := b.hopring(c, c.Nodes[0]), b.ceiling(links), b.nginx(links)

	paths := b.paths(uniform(links))
	m := alternate(b.rounds, b.cost(ours, paths, true), b.cost(ceiling, paths, true))
	b.compare("CPU per redirect, uniform", "µs", m[0], "bare fasthttp", m[1], target{most: 1.4})

	paths = b.paths(zipf(links))
	ourCost, ourTail := b.costAndTail(ours, paths, true)
	leastCost, leastTail := b.costAndTail(ceiling, paths, true)
	m = alternate(b.rounds, ourCost, ourTail, leastCost, leastTail, b.cost(nginx, paths, true))
	b.compare("CPU per redirect, Zipf", "µs", m[0], "bare fasthttp", m[2], target{most: 1.25})
	b.compare("CPU per redirect, Zipf", "µs", m[0], "nginx with its log", m[4], target{most: 1})
	b.compare("99th percentile of redirects, Zipf", "µs", m[1], "bare fasthttp", m[3], target{most: 2})
}

// clusterReads measures the redirects that involve other nodes, counting every node's CPU.
func clusterReads(b *bench) {
	found := func(nodes int, flags ...string) (c *rig.Cluster, known string) {
		c = rig.New(b, b.program, flags...)
		for range nodes {
			c.Add("").Prefix = onServerCore
		}
		return c, b.paths(zipf(b.seed(c.Found(), linkCount, nil)))
	}
	b.scope(func() {
		// With more shards, each node would hold some of the links.
		c, known := found(4, "--shards", "1")
		var follower, stranger *rig.Node
		for _, n := range c.Settle().Nodes {
			if n.Shards == 0 {
				stranger = c.Named(n.Name)
			} else if n.Leaders == 0 {
				follower = c.Named(n.Name)
			}
		}
		m := alternate(b.rounds, b.cost(b.hopring(c, stranger), known, true), b.cost(b.hopring(c, follower), known, true))
		b.compare("CPU per redirect on a node with no replica, Zipf", "µs", m[0], "with one", m[1], target{most: 2})
	})
	c, known := found(3)
	node, unknown := b.hopring(c, c.Nodes[0]), b.paths(func() string { return fmt.Sprintf("%08x", rand.Uint32()) })
	m := alternate(b.rounds, b.cost(node, unknown, false), b.cost(node, known, true))
	b.compare("CPU per unknown code, three nodes", "µs", m[0], "a redirect", m[1], target{most: 4})
}
