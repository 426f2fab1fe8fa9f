package test

import (
	"maps"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"hopring/test/rig"
)

func TestKillAnyOneUnderLoad(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	for i, victim := range c.Nodes {
		others := []*rig.Node{c.Nodes[(i+1)%3], c.Nodes[(i+2)%3]}
		load, w := startLoad(t, c, rig.URLs(others)...), startWriters(t, c, others...)
		w.await(100)
		victim.Kill()
		w.await(300)
		links := w.stop()
		load.finish()
		if len(w.failures) > 0 {
			t.Errorf("with %s killed, %d writes failed: %v", victim.Name, len(w.failures), w.failures[0])
		}
		victim.Start()
		c.Settle()
		must(t, redirects(victim, links))
	}
}

func TestFrozenNodeIsPassedOver(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	w := startWriters(t, c, c.Nodes[1:]...)
	w.await(100)
	c.Nodes[0].Signal(syscall.SIGSTOP)
	w.await(300)
	links := w.stop()
	if len(w.failures) > 0 {
		t.Errorf("%d writes failed: %v", len(w.failures), w.failures[0])
	}
	// It wakes believing that it still leads, and must not say 404 on that belief.
	c.Nodes[0].Signal(syscall.SIGCONT)
	must(t, redirects(c.Nodes[0], links))
	c.Settle()
}

func TestCatchUpBySnapshot(t *testing.T) {
	c := newCluster(t, "--shards", "1", "--log-level", "debug").Found("a", "b", "c")
	api, late := admin(t, c, c.Nodes[0]), c.Nodes[2]
	late.Kill()
	// The log is cut when it has grown by 16 MB, but always keeps its last few hundred entries.
	links := api.seed(100, 0)
	for range 400 {
		l := api.create(object{"long_url": "https://example.com/", "reuse": false})
		links[l.ShortCode] = l.LongURL
	}
	// The first time only sets the mark that the second cuts up to.
	for strings.Count(c.Nodes[0].Log(), "cut the log") < 2 || strings.Count(c.Nodes[1].Log(), "cut the log") < 2 {
		if maps.Copy(links, api.seed(100, 30_000)); len(links) > 10_000 {
			t.Fatal("the log is never cut")
		}
	}
	late.Start().AwaitLog("installed a copy")
	c.Settle()
	c.Nodes[0].Kill()
	c.Nodes[1].Kill()
	must(t, redirects(late, links))
}

func TestKillAllUnderLoad(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	links := map[string]string{}
	for range 2 {
		w := startWriters(t, c, c.Nodes...)
		w.await(600)
		for _, n := range c.Nodes {
			n.Signal(syscall.SIGKILL)
		}
		for code, url := range w.stop() {
			if links[code] != "" {
				t.Fatalf("%s was handed out twice", code)
			}
			links[code] = url
		}
		for _, n := range c.Nodes {
			n.Kill()
			n.Start()
		}
		c.Settle()
		for _, n := range c.Nodes {
			must(t, redirects(n, links))
		}
	}
}

func TestAloneAfterARestart(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	alone := c.Nodes[0]
	links := admin(t, c, c.Nodes[1]).seed(200, 0)
	time.Sleep(time.Second) // The promise is about what it had a second before it died.
	for _, n := range c.Nodes {
		n.Kill()
	}
	alone.Start().Await("ready")
	must(t, redirects(alone, links))

	began := time.Now()
	api := admin(t, c, alone)
	for _, a := range race(4, func(i int) answer {
		return []func() answer{
			func() answer { return visit(alone, "unknown") },
			func() answer { return api.call("POST /urls", object{"long_url": "https://example.com/"}) },
			func() answer {
				return api.call("POST /urls", object{"long_url": "https://example.com/", "custom_alias": "x"})
			},
			func() answer { return visit(alone, "-/writable") },
		}[i]()
	}) {
		if a.Status != http.StatusServiceUnavailable || a.Header.Get("Retry-After") == "" {
			t.Errorf("got %v, want 503 with Retry-After", a)
		}
	}
	if took := time.Since(began); took > 5*time.Second {
		t.Errorf("the refusals took %v", took)
	}
	if out := c.Must("status"); !strings.Contains(out, "Writes have stopped in 8 shards and the control group") || strings.Count(out, " dead") != 2 {
		t.Errorf("status printed:\n%s", out)
	}
}

func TestSIGTERMHandsOverLeadership(t *testing.T) {
	c := newCluster(t, "--drain", "2s").Found("a", "b", "c")
	leaver := c.Named(c.Settle().Control.Leader)
	leaver.Signal(syscall.SIGTERM)
	// It is still running, so the others would have no cause to elect anyone.
	for handedOver := false; !handedOver; {
		status, err := leaver.Status()
		if err != nil {
			t.Fatalf("it stopped while it still led: %v", err)
		}
		handedOver = status.Writable && status.Control.Leader != leaver.Name
		for _, shard := range status.Shards {
			handedOver = handedOver && shard.Leader != leaver.Name
		}
	}
	if leaver.Probe("ready") == nil {
		t.Error("it is ready while it stops")
	}
	if code := leaver.ExitCode(t); code != 0 {
		t.Errorf("it exited with %d", code)
	}
}
