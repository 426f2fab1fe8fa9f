package test

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync"
	"syscall"
	"testing"

	"hopring/client"
	"hopring/internal/load"
	"hopring/internal/wire"
	"hopring/test/rig"
)

// writers create links on some nodes, with no failover, and remember what was acknowledged.
type writers struct {
	t      *testing.T
	cancel context.CancelFunc
	group  sync.WaitGroup

	mu       sync.Mutex
	links    map[string]string
	failures []answer
}

func startWriters(t *testing.T, c *rig.Cluster, nodes ...*rig.Node) *writers {
	ctx, cancel := context.WithTimeout(t.Context(), 3*rig.Patience)
	w := &writers{t: t, cancel: cancel, links: map[string]string{}}
	for i := range 4 * len(nodes) {
		node := admin(t, c, nodes[i%len(nodes)])
		w.group.Go(func() {
			for ctx.Err() == nil {
				url := "https://example.com/" + rand.Text()
				a := node.call("POST /urls", object{"long_url": url})
				w.mu.Lock()
				if a.Status == http.StatusCreated {
					w.links[decode[wire.Link](t, a.Body).ShortCode] = url
				} else {
					w.failures = append(w.failures, a)
				}
				w.mu.Unlock()
				if a.Status == 0 {
					return
				}
			}
		})
	}
	return w
}

// await returns once n more links have been acknowledged.
func (w *writers) await(n int) {
	w.t.Helper()
	count := func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		return len(w.links)
	}
	n += count()
	rig.Eventually(w.t, "more links are made", func() error {
		if count() < n {
			return errors.New("too few")
		}
		return nil
	})
}

func (w *writers) stop() map[string]string {
	w.cancel()
	w.group.Wait()
	return maps.Clone(w.links)
}

// harness is `hopring load` running in the background.
type harness struct {
	t *testing.T
	*rig.Process
}

func startLoad(t *testing.T, c *rig.Cluster, urls ...string) harness {
	t.Helper()
	h := harness{t, rig.Start(t, []string{"HOPRING_KEY=" + c.Key}, rig.Program, "load", "--url", strings.Join(urls, ","),
		"--json", "--keep", "--links", "2000", "--distribution", "uniform", "--mix", "20:1", "--rate", "400", "--workers", "16", "--duration", "10m")}
	rig.Eventually(t, "the load is running", func() error {
		if log := h.Log(); !strings.Contains(log, "running…") {
			return errors.New(log)
		}
		return nil
	})
	return h
}

// finish ends the run, in which nothing may have failed.
func (h harness) finish() {
	h.t.Helper()
	h.Signal(syscall.SIGINT)
	code := h.ExitCode(h.t)
	_, text, _ := strings.Cut(h.Log(), "{")
	r := decode[load.Report](h.t, "{"+text)
	if code != 0 || r.Reads.Failed+r.Writes.Failed > 0 || r.Reads.OK == 0 || r.Writes.OK == 0 || r.Checked != 2000+int(r.Writes.OK) {
		h.t.Errorf("load exited with %d: %+v", code, r)
	}
}

func TestLoadReportsAndCleansUp(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	r := decode[load.Report](t, c.Must("load", "--json", "--links", "300", "--duration", "1s", "--rate", "200", "--mix", "9:1"))
	if total := r.Reads.OK + r.Writes.OK; total > 201 || r.Writes.OK != (total+9)/10 || r.Checked != 300+int(r.Writes.OK) || r.Reads.P50 <= 0 {
		t.Errorf("%+v", r)
	}
	if links := c.Settle().Links; links != 0 {
		t.Errorf("%d links were left", links)
	}
	if out := c.Must("load", "--links", "10", "--duration", "100ms", "--mix", "1:0", "--keep"); !strings.Contains(out, "P99.9") || c.Settle().Links != 10 {
		t.Errorf("with --keep:\n%s", out)
	}
}

// The harness is only worth something if a cluster can fail it.
func TestLoadCatchesWrongAndLostLinks(t *testing.T) {
	c := newCluster(t).Found("")
	for fault, tamper := range map[string]func(*http.Response){
		"wrong": func(resp *http.Response) {
			if resp.StatusCode == http.StatusFound {
				resp.Header.Set("Location", "https://example.org/")
			}
		},
		"lost": func(resp *http.Response) {
			if resp.Request.Method == http.MethodGet && resp.StatusCode == http.StatusOK {
				resp.StatusCode = http.StatusNotFound
			}
		},
	} {
		o := c.Run("load", "--json", "--links", "20", "--duration", "200ms", "--mix", "1:0", "--workers", "2", "--url", proxy(t, c.Nodes[0], tamper))
		if r := decode[load.Report](t, o.Out); o.Code != 1 || (r.Wrong > 0) != (fault == "wrong") || (r.Lost == 20) != (fault == "lost") {
			t.Errorf("%s: status %d, %+v", fault, o.Code, r)
		}
	}
}

func TestClientRepeatsACreateWithoutDoublingIt(t *testing.T) {
	c := newCluster(t).Found("")
	// The first node does the work, and its answer is lost.
	flaky := proxy(t, c.Nodes[0], func(resp *http.Response) { resp.StatusCode = http.StatusBadGateway })
	for i, request := range []client.CreateLink{
		{LongURL: "https://example.com/plain"},
		{LongURL: "https://example.com/alias", CustomAlias: "mine"},
		{LongURL: "https://example.com/other", Reuse: new(false)},
	} {
		cl, err := client.New([]string{"http://" + rig.Loopback(rig.FreePort()), flaky, c.Nodes[0].URL()}, c.Key)
		must(t, err)
		if _, reused, err := cl.Create(t.Context(), request); err != nil || reused || c.Settle().Links != uint64(i+1) {
			t.Errorf("%+v: reused %v, %v, and %d links", request, reused, err, c.Settle().Links)
		}
	}
}

func proxy(t *testing.T, n *rig.Node, tamper func(*http.Response)) string {
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", n.HTTP },
		ModifyResponse: func(resp *http.Response) error { tamper(resp); return nil },
	})
	t.Cleanup(server.Close)
	return server.URL
}
