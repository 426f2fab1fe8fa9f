// Package test runs Hopring as users do: real processes, disks and sockets.
package test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"hopring/internal/wire"
	"hopring/test/rig"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so by default more run at once than there are cores.
	if err := flag.Set("test.parallel", strconv.Itoa(max(runtime.GOMAXPROCS(0), 4))); err != nil {
		panic(err)
	}
	rig.Main(m)
}

var parallel sync.Map

// inParallel is t.Parallel for a test that may have called it already. Most of these tests' time is spent waiting.
func inParallel(t *testing.T) {
	if _, done := parallel.LoadOrStore(t, true); !done {
		t.Parallel()
	}
}

// newCluster returns a cluster with no nodes, whose logs are shown if the test fails.
func newCluster(t *testing.T, flags ...string) *rig.Cluster {
	inParallel(t)
	return rig.NewInTest(t, flags...)
}

// A bare transport, because a client would parse Location, and refuse some that browsers take.
var web = &http.Transport{MaxIdleConnsPerHost: 256, ResponseHeaderTimeout: rig.Patience}

// answer is a response. Status is zero if there was none, and then Body says why.
type answer struct {
	Status int
	Header http.Header
	Body   string
}

func (a answer) String() string { return fmt.Sprintf("%d %.300s %s", a.Status, a.Body, a.Location()) }

func (a answer) Location() string { return a.Header.Get("Location") }

// send makes a request, with headers given as name, value, name, value. A body that is not a string is sent as JSON.
func send(method, url string, body any, headers ...string) answer {
	text, isText := body.(string)
	if !isText && body != nil {
		encoded, _ := json.Marshal(body)
		text = string(encoded)
	}
	// The path is sent as it is written, however odd.
	scheme, rest, _ := strings.Cut(url, "://")
	host, target, _ := strings.Cut(rest, "/")
	req, err := http.NewRequest(method, scheme+"://"+host, bytes.NewReader([]byte(text)))
	if err != nil {
		return answer{Body: err.Error()}
	}
	req.URL.Opaque = "/" + target
	for i := 0; i < len(headers); i += 2 {
		if req.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			req.Host = headers[i+1]
		}
	}
	resp, err := web.RoundTrip(req)
	if err != nil {
		return answer{Body: err.Error()}
	}
	defer resp.Body.Close()
	content, err := io.ReadAll(resp.Body)
	if err != nil {
		return answer{Body: err.Error()}
	}
	return answer{resp.StatusCode, resp.Header, string(content)}
}

func visit(n *rig.Node, path string, headers ...string) answer {
	return send(http.MethodGet, n.URL()+"/"+path, nil, headers...)
}

// caller makes API requests of one node with one credential.
type caller struct {
	t    *testing.T
	node *rig.Node
	key  string
}

func admin(t *testing.T, c *rig.Cluster, n *rig.Node) caller { return caller{t, n, c.Key} }

// call makes a request such as "GET /urls/abc", under /api/v1 unless its path starts with two slashes.
func (c caller) call(request string, body any, headers ...string) answer {
	method, path, _ := strings.Cut(request, " ")
	if !strings.HasPrefix(path, "//") {
		path = "//api/v1" + path
	}
	if c.key != "" {
		headers = append(headers, "Authorization", "Bearer "+c.key)
	}
	a := send(method, c.node.URL()+path[1:], body, headers...)
	conforms(c.t, c.node, method, path[1:], a)
	return a
}

// expect makes a request that must have a status.
func (c caller) expect(status int, request string, body any, headers ...string) answer {
	c.t.Helper()
	a := c.call(request, body, headers...)
	if a.Status != status {
		c.t.Fatalf("%s %.200v: got %v, want %d", request, body, a, status)
	}
	return a
}

type object = map[string]any

func (c caller) create(fields object) wire.Link {
	c.t.Helper()
	return decode[wire.Link](c.t, c.expect(http.StatusCreated, "POST /urls", fields).Body)
}

func (c caller) get(code string) wire.Link {
	c.t.Helper()
	return decode[wire.Link](c.t, c.expect(http.StatusOK, "GET /urls/"+code, nil).Body)
}

// seed makes n links, each to its own destination with some padding, and returns them by code.
func (c caller) seed(n, padding int) map[string]string {
	c.t.Helper()
	links := map[string]string{}
	for len(links) < n {
		var items []object
		for range min(n-len(links), wire.MaxBatch, 1+(2<<20)/(padding+1)) {
			items = append(items, object{"long_url": "https://example.com/" + rand.Text() + "?" + strings.Repeat("x", padding)})
		}
		for _, item := range decode[wire.BatchResult](c.t, c.expect(http.StatusOK, "POST /urls/batch", object{"items": items}).Body).Items {
			if item.Status != http.StatusCreated {
				c.t.Fatalf("seed: %d %+v", item.Status, item.Error)
			}
			links[item.Link.ShortCode] = item.Link.LongURL
		}
	}
	return links
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %.300q", err, text)
	}
	return v
}

// redirects returns nil if a node sends each code where it should go.
func redirects(n *rig.Node, links map[string]string) error {
	for code, want := range links {
		if a := visit(n, code); a.Status != http.StatusFound || a.Location() != want {
			return fmt.Errorf("%s answers /%s with %.400v, want %.100s", n.Name, code, a, want)
		}
	}
	return nil
}

func needs(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("this test needs %s", program)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fails checks that a command exited with a status, saying all of the given things.
func fails(t *testing.T, o rig.Output, code int, says ...string) {
	t.Helper()
	for _, text := range says {
		if o.Code != code || !strings.Contains(o.Err, text) {
			t.Errorf("got %+v; want status %d and %q", o, code, text)
		}
	}
}

// exits is fails for a node.
func exits(t *testing.T, n *rig.Node, says ...string) {
	t.Helper()
	fails(t, rig.Output{Code: n.ExitCode(t), Err: n.Log()}, 1, says...)
}
