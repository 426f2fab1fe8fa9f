package test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"hopring/client"
	"hopring/internal/wire"
	"hopring/test/rig"
)

// limited makes requests until one is refused with 429, and returns how many came before it.
func limited(t *testing.T, most int, request func(i int) answer) int {
	t.Helper()
	for i := range most {
		if a := request(i); a.Status == http.StatusTooManyRequests {
			if decode[int](t, a.Header.Get("Retry-After")) < 1 {
				t.Errorf("Retry-After is %q", a.Header.Get("Retry-After"))
			}
			return i
		}
	}
	return most
}

func TestWritesAreLimitedByUser(t *testing.T) {
	c, n, root := single(t)
	user, other := newUser(root, "user1", ""), newUser(root, "user2", "")
	write := func(who caller) func(int) answer {
		return func(int) answer { return who.call("POST /urls", object{"long_url": "https://example.com/"}) }
	}
	// By default, and a batch counts link by link.
	user.seed(2000, 0)
	if got := [3]int{limited(t, 1, write(user)), limited(t, 5, write(other)), limited(t, 5, write(root))}; got != [3]int{0, 5, 5} {
		t.Errorf("got %v", got)
	}
	user.expect(http.StatusOK, "PATCH /users/user1", object{"password": password, "current_password": password})
	user.expect(http.StatusNoContent, "DELETE /keys/"+decode[wire.List[wire.Key]](t, user.expect(http.StatusOK, "GET /keys", nil).Body).Items[0].ID, nil)

	c.Must("settings", "set", "rate_limit.writes", "100/s")
	importer, err := client.New([]string{n.URL()}, other.key)
	must(t, err)
	for range 3 {
		items, err := importer.CreateBatch(t.Context(), slices.Repeat([]client.CreateLink{{LongURL: "https://example.com/", Reuse: new(false)}}, 150))
		if must(t, err); slices.ContainsFunc(items, func(item client.BatchItem) bool { return item.Status != http.StatusCreated }) {
			t.Fatalf("%+v", items)
		}
	}
	if !strings.Contains(metrics(c, n).Body, `code="429"`) {
		t.Error("nothing was refused")
	}
}

func TestLoginsAndVisitsAreLimited(t *testing.T) {
	c, n, root := single(t)
	guest := caller{t, n, ""}
	newUser(root, "user1", "")
	from := func(i int) []string {
		return []string{"X-Forwarded-For", fmt.Sprintf("198.51.100.1, 203.0.113.%d, 10.1.1.1", i)}
	}
	guess := func(alias string, address int) answer {
		return guest.call("POST /sessions", object{"alias": alias, "password": "wrong"}, from(address)...)
	}
	if limited(t, 50, func(int) answer { return guess("user1", 200) }) == 50 {
		t.Error("by default, one address can guess without end")
	}
	guest.expect(http.StatusOK, "POST /sessions", object{"alias": "user1", "password": password}, from(201)...)
	if got := limited(t, 50, func(i int) answer { return guess([]string{"user1", "USER1"}[i%2], i) }); got == 50 {
		t.Error("by default, one account can be guessed at without end")
	}

	for _, name := range []string{"logins", "signups", "redirects"} {
		c.Must("settings", "set", "rate_limit."+name, "3/h")
	}
	c.Must("settings", "set", "signup", "open")
	for name, request := range map[string]func(i, address int) answer{
		"logins": func(i, address int) answer { return guess(fmt.Sprint("nobody", i), address) },
		"signups": func(i, address int) answer {
			return guest.call("POST /users", object{"alias": fmt.Sprint("new", i), "password": password}, from(address)...)
		},
		"visits": func(_, address int) answer { return visit(n, "nope", from(address)...) },
	} {
		if got := limited(t, 9, func(i int) answer { return request(i, 100) }); got != 3 || request(9, 101).Status == http.StatusTooManyRequests {
			t.Errorf("%s: one address got %d, or another was refused", name, got)
		}
	}
	// From a peer that is not trusted, the header changes nothing.
	c.Must("settings", "set", "trusted_proxies", "")
	if got := limited(t, 9, func(i int) answer { return visit(n, "nope", from(i)...) }); got != 3 {
		t.Errorf("got %d", got)
	}
}

func TestCORSIsClosedUntilOpened(t *testing.T) {
	c, n, _ := single(t)
	allowed := func(origin string) bool {
		preflight := send(http.MethodOptions, n.URL()+"/api/v1/urls", nil, "Origin", origin, "Access-Control-Request-Method", "POST")
		refusal := visit(n, "api/v1/urls", "Origin", origin)
		const header = "Access-Control-Allow-Origin"
		if preflight.Header.Get(header) != refusal.Header.Get(header) || refusal.Header.Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%v and %v", preflight.Header, refusal.Header)
		}
		return preflight.Status == http.StatusNoContent && preflight.Header.Get(header) == origin
	}
	before := allowed("https://app.example")
	c.Must("settings", "set", "cors_origins", "https://App.example/")
	if before || !allowed("https://app.example") || allowed("https://app.example.org") {
		t.Error("the wrong origins are let in")
	}
}

func TestSlowConnectionsAreFewAndEnd(t *testing.T) {
	c := newCluster(t, "--max-connections", "4")
	n := c.Add("").Start()
	n.AwaitLog("ready")
	var held []net.Conn
	for _, start := range []string{"", "GET /a HTTP/1.1\r\nHo", "POST /urls HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{", "G"} {
		conn, err := net.Dial("tcp", n.HTTP)
		must(t, err)
		defer conn.Close()
		_, err = conn.Write([]byte(start))
		must(t, err)
		held = append(held, conn)
	}
	if a := visit(n, "-/healthy"); a.Status == http.StatusOK {
		t.Error("a fifth connection was served")
	}
	for _, conn := range held {
		must(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
		_, err := io.ReadAll(conn)
		must(t, err)
	}
	n.Await("healthy")
}

func TestOneAddressGetsAShareOfTheConnections(t *testing.T) {
	c := newCluster(t, "--max-connections", "30").Found("")
	served := func() (n int) {
		for range 6 {
			conn, err := net.Dial("tcp", c.Nodes[0].HTTP)
			must(t, err)
			defer conn.Close()
			_, _ = conn.Write([]byte("GET /-/healthy HTTP/1.1\r\nHost: a\r\n\r\n")) // The read tells.
			if _, err := conn.Read(make([]byte, 1)); err == nil {
				n++
			}
		}
		return n
	}
	asProxy := served()
	c.Must("settings", "set", "trusted_proxies", "")
	if asStranger := served(); asProxy != 6 || asStranger > 3 {
		t.Errorf("%d were served from a proxy, and %d from a stranger", asProxy, asStranger)
	}
}
