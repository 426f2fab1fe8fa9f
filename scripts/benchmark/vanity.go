package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"hopring/client"
	"hopring/test/rig"
)

const vanityPaths = 50_000

// vanityFile returns a new file in JSON or YAML, half of it queries and half whole URLs, and its paths.
func vanityFile(yaml bool) (file []byte, paths []pair) {
	head, line, tail := "{\"join\": {\n", "  %q: %q,\n", "}}\n"
	if yaml {
		head, line, tail = "join:\n", "  %s: %s\n", ""
	}
	file = []byte(head)
	for i := range vanityPaths {
		path, to := fmt.Sprintf("campaign-%05d", i), destination()
		if i%2 == 0 {
			to = "ccid=" + strings.NewReplacer("https://", "", "?", "&").Replace(to)[30:]
		}
		file, paths = fmt.Appendf(file, line, path, to), append(paths, pair{code: "LIV-ALL/" + path})
	}
	return append(file, tail...), paths
}

func withEnvironments(c *rig.Cluster) *rig.Cluster {
	c.Must("vanity", "env", "int", "--domain", "int.example.com", "--target", "https://test.example.com")
	c.Must("vanity", "env", "prod", "--domain", "example.com", "--target", "https://welcome.example.com")
	return c
}

func vanity(b *bench) {
	ctx := context.Background()
	b.scope(func() {
		c := rig.New(b, b.program)
		c.Add("").Prefix = onServerCore
		node := b.hopring(withEnvironments(c.Found()), c.Nodes[0])
		file, paths := vanityFile(false)
		_, err := c.Client(c.Nodes[0]).Push(ctx, client.Releasing{Environment: "prod"}, file)
		b.check(err)
		site := node
		site.host = "join.example.com"
		m := alternate(b.rounds, b.cost(site, b.paths(zipf(paths)), true), b.cost(node, b.paths(zipf(b.seed(c, vanityPaths, nil))), true))
		b.compare("CPU per vanity redirect, 50,000 paths", "µs", m[0], "a link", m[1], target{most: 1.1})
		b.state("`vanity stats` over them", "ms", b.latency(func() error { c.Must("vanity", "stats", "--env", "prod"); return nil })(), target{})
	})

	c := withEnvironments(rig.New(b, b.program).Found("a", "b", "c"))
	timed := func(args ...string) float64 {
		return 1000 * seconds(func() { c.Must(append([]string{"vanity"}, args...)...) })
	}
	push := func(yaml bool) func() float64 {
		return func() float64 {
			file, _ := vanityFile(yaml)
			return timed("push", b.write(fmt.Sprint(rand.Int()), string(file)), "--env", "int")
		}
	}
	push(false)()
	timed("promote", "int", "prod")
	m := alternate(b.rounds, push(false), push(true), func() float64 { return timed("promote", "int", "prod") }, func() float64 { return timed("rollback", "--env", "prod") })
	for i, what := range []string{"push of JSON", "push of YAML", "promotion", "rollback"} {
		b.state("A "+what+", 50,000 changed paths, until three nodes serve it", "ms", m[i], target{most: 1000})
	}
}
