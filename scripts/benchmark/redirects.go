package main

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"time"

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
function done(s) io.write(string.format("\nRESULT %d %d %d\n", s.requests, s.errors.status, s.errors.connect + s.errors.read + s.errors.write + s.errors.timeout)) end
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

// cost returns a measurement of a server's CPU per request, in microseconds. Every request must be found, or else none.
func (b *bench) cost(s server, paths string, found bool) func() float64 {
	script := b.write("script.lua", wrkScript)
	run := func(d time.Duration) float64 {
		before := b.cpu(s.pids...)
		command := slices.Concat(onClientCore, []string{"wrk", "-t1", "-c64", "-d", d.String(), "-s", script, "http://" + s.address, "--", paths, s.host})
		out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
		_, result, _ := strings.Cut(string(out), "RESULT")
		var requests, notFound, failed int
		if _, scanErr := fmt.Sscan(result, &requests, &notFound, &failed); err != nil || scanErr != nil || failed > 0 || found && notFound > 0 || !found && notFound < requests {
			b.Fatalf("wrk: %v\n%s", err, out)
		}
		if s.flush != nil {
			s.flush()
		}
		return float64((b.cpu(s.pids...) - before).Microseconds()) / float64(requests)
	}
	run(b.duration) // The peers load every link before they start, and this round does that for the cache.
	return func() float64 { return run(b.duration) }
}

func redirects(b *bench) {
	c := rig.New(b, b.program)
	c.Add("").Prefix = onServerCore
	c.Found()
	// nginx's map ignores letter case and refuses two keys that differ only in it, which Hopring never makes.
	links := b.seed(c, linkCount, nil)
	ours, ceiling, nginx := b.hopring(c, c.Nodes[0]), b.ceiling(links), b.nginx(links)
	for _, d := range []struct {
		name string
		pick func() string
	}{{"Zipf", zipf(links)}, {"uniform", uniform(links)}} {
		paths := b.paths(d.pick)
		m := alternate(b.rounds, b.cost(ours, paths, true), b.cost(ceiling, paths, true), b.cost(nginx, paths, true))
		b.compare("CPU per redirect, "+d.name, "µs", m[0], "bare fasthttp", m[1], target{most: 1.5})
		b.compare("CPU per redirect, "+d.name, "µs", m[0], "nginx with its log", m[2], target{})
	}
}

// clusterReads measures the redirects that involve other nodes, counting every node's CPU.
func clusterReads(b *bench) {
	c := rig.New(b, b.program, "--shards", "1")
	for range 4 {
		c.Add("").Prefix = onServerCore
	}
	status := c.Found().Settle()
	links := b.seed(c, linkCount, nil)
	var follower, stranger *rig.Node
	for _, n := range status.Nodes {
		if n.Shards == 0 {
			stranger = c.Named(n.Name)
		} else if n.Leaders == 0 {
			follower = c.Named(n.Name)
		}
	}
	known := b.paths(zipf(links))
	unknown := b.paths(func() string { return fmt.Sprintf("%08x", rand.Uint32()) })
	m := alternate(b.rounds,
		b.cost(b.hopring(c, follower), known, true), b.cost(b.hopring(c, stranger), known, true), b.cost(b.hopring(c, follower), unknown, false))
	b.compare("CPU per redirect on a node with no replica, Zipf", "µs", m[1], "with one", m[0], target{})
	b.compare("CPU per unknown code", "µs", m[2], "a redirect", m[0], target{})
}
