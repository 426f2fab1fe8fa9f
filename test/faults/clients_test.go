package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"hopring/internal/clock"
	"hopring/internal/wire"
	"hopring/test/rig"
)

const (
	clientsPerNode = 3
	// The clients move on to other aliases every so often, which keeps the calls of unknown outcome on each few enough to check.
	aliasesFor = 1500 * time.Millisecond
	maxVisits  = 4
	// watched is how many of the old links have their clicks checked.
	watched = 16
	vanity  = "/api/v1/vanity/environments/prod/file"
)

// destination is a URL that does not survive being parsed and written out again.
func destination(id string) string {
	return "HTTPS://Example.org:443/%7e/a|b/../" + id + "?z=%2f&a=b+c;d&&#%41"
}

// A bare transport, so that Location is seen as it was sent.
var web = &http.Transport{MaxIdleConnsPerHost: 16}

// answer is a response. If there was none, status is zero.
type answer struct {
	status int
	header http.Header
	body   string
	// unsent means that the request cannot have arrived.
	unsent       bool
	node         string
	life         *rig.Process
	began, ended time.Time
}

func (a answer) String() string {
	return fmt.Sprintf("%s %s..%s %d %.150s %.200s", a.node, a.began.Format(stamp), a.ended.Format(stamp), a.status, a.header.Get("Location"), a.body)
}

// unknown reports whether a write may or may not have happened.
func (a answer) unknown() bool {
	return !a.unsent && (a.status == 0 || a.status == http.StatusServiceUnavailable)
}

func (a answer) link() (l wire.Link) {
	_ = json.Unmarshal([]byte(a.body), &l) // An empty link fails the checks.
	return l
}

// send makes one attempt at a request such as "GET /abc", with headers given as name, value, name, value.
func (w *world) send(m *member, request, body string, headers ...string) (a answer) {
	a = answer{node: m.Name, began: time.Now(), life: m.life.Load()}
	defer func() { a.ended = time.Now() }()
	ctx, cancel := context.WithTimeout(context.Background(), 6*time.Second)
	defer cancel()
	method, path, _ := strings.Cut(request, " ")
	// The transport may repeat a request on a second connection, and then what the first did is unknown.
	req, _ := http.NewRequestWithContext(ctx, method, m.URL()+path, io.NopCloser(strings.NewReader(body)))
	if req.ContentLength = int64(len(body)); body == "" {
		req.Body = nil
	}
	req.Header.Set("Authorization", "Bearer "+w.Key)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	connections := atomic.Int32{}
	resp, err := web.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connections.Add(1) }})))
	if err == nil {
		defer resp.Body.Close()
		var content []byte
		if content, err = io.ReadAll(resp.Body); err == nil && connections.Load() == 1 {
			a.status, a.header, a.body = resp.StatusCode, resp.Header, string(content)
			return a
		}
	}
	a.body, a.unsent = fmt.Sprint(err), connections.Load() == 0
	return a
}

func (w *world) startClients(seed uint64) {
	// What is promised of a node that restarts alone is what it had a second before.
	time.Sleep(2 * time.Second)
	w.working, w.rest = context.WithCancel(w.t.Context())
	w.seed, w.history.began = seed, time.Now()
	w.t.Cleanup(w.stopClients)
	for _, m := range w.members {
		w.addClients(m)
	}
}

func (w *world) stopClients() {
	w.rest()
	w.clients.Wait()
}

func (w *world) addClients(m *member) {
	for i := range clientsPerNode + 1 {
		id := (len(w.members)*100+slices.Index(w.members, m))*10 + i
		c := &user{world: w, member: m, id: id, random: rand.New(rand.NewPCG(w.seed, uint64(id))), seen: map[string]version{}}
		acts := []func() answer{c.create, c.create, c.followNew, c.followNew, c.followOld, c.spend, c.release,
			c.claim, c.edit, c.edit, c.edit, c.delete, c.read, c.read, c.followAlias, c.followAlias}
		// The others spend a fault waiting for a leader, which is just when old links must be seen to work.
		if i == clientsPerNode {
			acts = []func() answer{c.followOld}
		}
		w.clients.Go(func() { c.work(acts) })
	}
}

// user is one client, which keeps to one node.
type user struct {
	world  *world
	member *member
	id     int
	random *rand.Rand
	made   int
	// seen is what it last read of each alias.
	seen map[string]version
}

type version struct{ url, etag string }

func (u *user) work(acts []func() answer) {
	for pause := time.Duration(0); clock.Sleep(u.world.working, pause); {
		a := pick(u.random, acts)()
		if pause = time.Duration(u.random.IntN(60)) * time.Millisecond; a.unknown() || a.unsent {
			pause += 100 * time.Millisecond
		}
	}
}

// call makes a request, which may have only some statuses beside those that say nothing.
func (u *user) call(what string, statuses []int, request, body string, headers ...string) answer {
	a := u.world.send(u.member, request, body, headers...)
	u.world.history.count(fmt.Sprint(what, " ", a.status))
	if a.status == http.StatusServiceUnavailable && a.header.Get("Retry-After") == "" || !a.unknown() && !a.unsent && !slices.Contains(statuses, a.status) {
		u.world.t.Errorf("%s, %s: %v", what, request, a)
	}
	return a
}

func (u *user) fresh() string {
	u.made++
	return destination(fmt.Sprint(u.id, "-", u.made))
}

func (u *user) period() int { return int(time.Since(u.world.history.began) / aliasesFor) }

func (u *user) alias() string { return fmt.Sprint("k", u.period(), "-", u.random.IntN(2)) }

func (u *user) create() answer {
	url := u.fresh()
	a := u.call("create", []int{201}, "POST /api/v1/urls", fmt.Sprintf(`{"long_url": %q, "reuse": %v}`, url, u.made%2 == 0))
	if a.status == http.StatusCreated {
		if other := u.world.history.acknowledge(a.link().ShortCode, url); other != "" {
			u.world.t.Errorf("promise 2: a code was given to %s, and again: %v", other, a)
		}
	}
	return a
}

// followNew follows one of the latest links, which this node is the least likely to have heard of.
func (u *user) followNew() answer {
	code, url := u.world.history.latest(u.random.IntN(3))
	if code == "" {
		return u.create()
	}
	return u.follow(code, url)
}

func (u *user) follow(code, url string) answer {
	a := u.call("follow", []int{302, 404}, "GET /"+code, "")
	if a.status == http.StatusNotFound {
		u.world.t.Errorf("promise 4: /%s was acknowledged: %v", code, a)
	} else if a.status == http.StatusFound && a.header.Get("Location") != url {
		u.world.t.Errorf("promise 7: /%s leads to %.150s: %v", code, url, a)
	}
	u.world.history.visit(code, a)
	return a
}

func (u *user) followOld() answer {
	l := u.world.old[u.random.IntN(pick(u.random, []int{watched, len(u.world.old)}))]
	a := u.follow(l.ShortCode, l.LongURL)
	if a.status == http.StatusServiceUnavailable && !u.member.mayLack.Load() {
		u.world.t.Errorf("promises 3 and 6: the node holds /%s: %v", l.ShortCode, a)
	}
	return a
}

func (u *user) spend() answer {
	code := fmt.Sprint("limited", u.period())
	a := u.call("spend", []int{302, 404, 410}, "GET /"+code, "")
	if u.world.history.visit(code, a); a.status != http.StatusNotFound {
		return u.record(operation{kind: "follow", key: code, url: a.header.Get("Location")}, a)
	}
	u.record(operation{kind: "read", key: code}, a)
	url := u.fresh()
	a = u.call("claim", []int{201, 409}, "POST /api/v1/urls", fmt.Sprintf(`{"long_url": %q, "custom_alias": %q, "max_visits": %d}`, url, code, maxVisits))
	return u.record(operation{kind: "claim", key: code, url: url}, a)
}

func (u *user) claim() answer {
	key, url := u.alias(), u.fresh()
	a := u.call("claim", []int{201, 409}, "POST /api/v1/urls", fmt.Sprintf(`{"long_url": %q, "custom_alias": %q}`, url, key))
	return u.record(operation{kind: "claim", key: key, url: url}, a)
}

func (u *user) edit() answer {
	key := u.alias()
	seen, ok := u.seen[key]
	if !ok {
		return u.readAlias(key)
	}
	delete(u.seen, key)
	url := u.fresh()
	a := u.call("edit", []int{200, 404, 412}, "PATCH /api/v1/urls/"+key, fmt.Sprintf(`{"long_url": %q}`, url), "If-Match", seen.etag)
	return u.record(operation{kind: "edit", key: key, url: url, expected: seen.url}, a)
}

func (u *user) delete() answer {
	if u.random.IntN(2) == 0 {
		return u.claim()
	}
	key := u.alias()
	return u.record(operation{kind: "delete", key: key}, u.call("delete", []int{204, 404}, "DELETE /api/v1/urls/"+key, ""))
}

func (u *user) read() answer { return u.readAlias(u.alias()) }

func (u *user) readAlias(key string) answer {
	a := u.call("read", []int{200, 404}, "GET /api/v1/urls/"+key, "")
	if a.status == http.StatusOK {
		u.seen[key] = version{a.link().LongURL, a.header.Get("ETag")}
	}
	return u.record(operation{kind: "read", key: key, url: a.link().LongURL}, a)
}

func (u *user) followAlias() answer {
	key := u.alias()
	a := u.call("follow", []int{302, 404}, "GET /"+key, "")
	// A 404 must be as fresh as a read. A redirect may lag.
	if a.status == http.StatusNotFound {
		return u.record(operation{kind: "read", key: key}, a)
	}
	return u.record(operation{kind: "follow", key: key, url: a.header.Get("Location")}, a)
}

// fileHead starts a vanity file of one path.
const fileHead = "goto:\n  n: "

func (u *user) pull() answer {
	a := u.call("pull", []int{200, 404}, "GET "+vanity, "")
	url, _ := strconv.Unquote(strings.TrimPrefix(a.body, fileHead))
	return u.record(operation{kind: "read", key: vanity, url: url}, a)
}

func (u *user) release() answer {
	switch u.random.IntN(3) {
	case 0:
		url := u.fresh()
		return u.record(operation{kind: "put", key: vanity, url: url}, u.call("release", []int{200}, "PUT "+vanity, fmt.Sprintf("%s%q", fileHead, url)))
	case 1:
		return u.pull()
	}
	a := u.call("follow", []int{302, 404}, "GET /n", "", "Host", "goto.example.com")
	return u.record(operation{kind: "follow", key: vanity, url: a.header.Get("Location")}, a)
}

func (u *user) record(op operation, a answer) answer {
	op.answer = a
	u.world.history.record(op)
	return a
}
