package test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"hopring/internal/wire"
	"hopring/test/rig"
)

var agents = []struct{ text, device, browser, system string }{
	{"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36", "desktop", "Chrome", "Windows"},
	{"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1", "mobile", "Safari", "iOS"},
	{"Mozilla/5.0 (X11; Linux x86_64; rv:142.0) Gecko/20100101 Firefox/142.0", "desktop", "Firefox", "Linux"},
	{"curl/8.5.0", "unknown", "curl", "unknown"},
	{"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "bot", "", ""},
	{"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", "bot", "", ""},
	{"WhatsApp/2.23.20.0", "bot", "", ""},
}

// clickAway makes n visits from some goroutines, until visit says to stop.
func clickAway(n int, visit func(i int, req *fasthttp.Request, do func() *fasthttp.Response)) {
	var next atomic.Int64
	var visitors sync.WaitGroup
	web := &fasthttp.Client{MaxIdemponentCallAttempts: 1}
	defer web.CloseIdleConnections()
	for range 16 {
		visitors.Go(func() {
			var req fasthttp.Request
			var resp fasthttp.Response
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				req.Reset()
				visit(i, &req, func() *fasthttp.Response {
					if web.DoTimeout(&req, &resp, rig.Patience) != nil {
						resp.SetStatusCode(http.StatusBadGateway)
					}
					return &resp
				})
			}
		})
	}
	visitors.Wait()
}

func stats(api caller, code, query string) wire.Stats {
	api.t.Helper()
	return decode[wire.Stats](api.t, api.expect(http.StatusOK, "GET /urls/"+code+"/stats"+query, nil).Body)
}

func TestAHundredThousandClicksAreExact(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	c.Must("settings", "set", "country_header", "CF-IPCountry")
	api := admin(t, c, c.Nodes[0])
	api.create(object{"long_url": "https://example.com/", "custom_alias": "hot", "variants": []object{
		{"name": "a", "weight": 1, "to": "https://example.com/a"}, {"name": "=b", "weight": 1, "to": "https://example.com/=b"},
	}})
	referrers := [][2]string{{"", "direct"}, {"https://News.example.org/a-private-path?q=1", "news.example.org"}, {"android-app://com.example.mail/", "com.example.mail"}, {"http://192.0.2.77/", "other"}}
	countries := [][2]string{{"de", "DE"}, {"BR", "BR"}, {"XX", "unknown"}, {"", "unknown"}, {"<b", "unknown"}}
	counts := func() map[string]uint64 { return map[string]uint64{} }
	want := wire.Stats{Audience: wire.Audience{Referrers: counts(), Countries: counts(), Devices: counts(), Browsers: counts(), Systems: counts()}, Variants: counts()}
	people := map[int]bool{}
	var mu sync.Mutex
	clickAway(100_000, func(i int, req *fasthttp.Request, do func() *fasthttp.Response) {
		who := i % 40_001
		agent, referrer, country := agents[who%len(agents)], referrers[i%len(referrers)], countries[i%len(countries)]
		req.SetRequestURI(c.Nodes[i%3].URL() + "/hot")
		for name, value := range map[string]string{"User-Agent": agent.text, "Referer": referrer[0], "CF-IPCountry": country[0], "X-Forwarded-For": fmt.Sprintf("198.18.%d.%d", who/250, who%250)} {
			req.Header.Set(name, value)
		}
		variant := strings.TrimPrefix(string(do().Header.Peek("Location")), "https://example.com/")
		mu.Lock()
		defer mu.Unlock()
		if agent.device == "bot" {
			want.Bots++
			return
		}
		people[who] = true
		want.Clicks++
		want.Referrers[referrer[1]]++
		want.Countries[country[1]]++
		want.Devices[agent.device]++
		want.Browsers[agent.browser]++
		want.Systems[agent.system]++
		want.Variants[variant]++
	})
	send(http.MethodHead, c.Nodes[0].URL()+"/hot", nil)
	visit(c.Nodes[0], "hot", "Sec-Purpose", "prefetch")
	want.Bots++
	for _, n := range c.Nodes {
		rig.Eventually(t, "every figure is exact", func() error {
			got := stats(admin(t, c, n), "hot", "")
			if want.Days, want.Visitors = got.Days, got.Visitors; !reflect.DeepEqual(got, want) || math.Abs(float64(got.Visitors)/float64(len(people))-1) > 0.03 {
				return fmt.Errorf("got %+v\nwant %+v and %d visitors", got, want, len(people))
			}
			return nil
		})
	}
	says(t, c.Must("links", "stats", "hot"), fmt.Sprint(want.Clicks, " clicks from an estimated"), "news.example.org", "█")
	says(t, c.Must("links", "stats", "hot", "--csv"), fmt.Sprint("variant,'=b,", want.Variants["=b"]))
	if hot := decode[wire.Hot](t, api.expect(http.StatusOK, "GET /cluster/hot", nil).Body); !strings.HasSuffix(hot.Links[0].URL, "/hot") || hot.Shards[0].ID != hot.Links[0].Shard || hot.Shards[1].Visits != 0 {
		t.Errorf("%+v", hot)
	}

	// The logs are not compressed until they are flushed, so what they have shows.
	found := map[string]bool{}
	for _, n := range c.Nodes {
		n.Stop(t)
		must(t, filepath.WalkDir(n.Data, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			for _, text := range []string{"news.example.org", "198.18.", "192.0.2.77", "AppleWebKit", "a-private-path"} {
				if strings.Contains(string(content)+n.Log(), text) {
					found[text] = true
				}
			}
			return err
		}))
	}
	if len(found) != 1 || !found["news.example.org"] {
		t.Errorf("the disks and logs have %v", found)
	}
}

func TestClicksOutliveTheirShardsLeader(t *testing.T) {
	c := newCluster(t, "--shards", "1").Found("a", "b", "c")
	leader := c.Named(c.Settle().Shards[0].Leader)
	for _, n := range c.Nodes {
		admin(t, c, n).create(object{"long_url": "https://example.com/", "custom_alias": n.Name})
	}
	// Each node is asked for a link of its own, so that it is plain whose clicks are missing.
	var served [3]atomic.Uint64
	var killed atomic.Bool
	var afterwards atomic.Int64
	var visitors sync.WaitGroup
	visitors.Go(func() {
		clickAway(3_000_000, func(i int, req *fasthttp.Request, do func() *fasthttp.Response) {
			if n := c.Nodes[i%3]; !killed.Load() || afterwards.Add(1) < 15_000 {
				// One that got no answer may have been counted, so for the dead node this is only a bound.
				if req.SetRequestURI(n.URL() + "/" + n.Name); do().StatusCode() == http.StatusFound || n == leader && afterwards.Load() == 0 {
					served[i%3].Add(1)
				}
			}
		})
	})
	var flushed uint64
	rig.Eventually(t, "some clicks are in", func() error {
		if flushed = admin(t, c, leader).get(leader.Name).Clicks; flushed == 0 {
			return errors.New("none")
		}
		return nil
	})
	leader.Kill()
	killed.Store(true)
	visitors.Wait()
	leader.Start()
	c.Settle()
	for i, n := range c.Nodes {
		if api := admin(t, c, n); n != leader {
			awaitClicks(api, n.Name, served[i].Load())
		} else if got := api.get(n.Name).Clicks; got < flushed || got > served[i].Load()+16 {
			t.Errorf("the dead node's link has %d clicks, after %d were in and %d served", got, flushed, served[i].Load())
		}
	}
}

func TestOverviewFollowsTheLinks(t *testing.T) {
	c, n, root := single(t)
	user := newUser(root, "user1", "")
	for code, visits := range map[string]int{"a": 3, "b": 5, "c": 0, "theirs": 4} {
		owner := user
		if code == "theirs" {
			owner = root
		}
		owner.create(object{"long_url": "https://example.com/", "custom_alias": code})
		for range visits {
			visit(n, code)
		}
		awaitClicks(root, code, uint64(visits))
	}
	expect := func(api caller, query, want string) {
		t.Helper()
		o := decode[wire.Overview](t, api.expect(http.StatusOK, "GET /stats"+query, nil).Body)
		got := fmt.Sprint(o.Created, " links, ", o.Clicks)
		for _, l := range o.Top {
			got += fmt.Sprint(" ", l.ShortCode, "=", l.Clicks)
		}
		if got != want || o.Referrers["direct"] != o.Clicks || o.Browsers["Go-http-client"] != o.Clicks {
			t.Errorf("%s: got %q and %v, want %q", query, got, o.Audience, want)
		}
	}
	expect(user, "", "3 links, 8 b=5 a=3")
	expect(root, "?limit=2", "4 links, 12 b=5 theirs=4")
	expect(root, "?to=2020-01-01", "0 links, 0")
	says(t, c.Must("links", "stats", "--owner", "user1"), "8 clicks", "3 new links", "/b ")
	if s := stats(user, "a", "?from="+time.Now().AddDate(0, 0, 2).Format(time.DateOnly)); s.Clicks != 0 || len(s.Days) != 0 {
		t.Errorf("%+v", s)
	}
	user.expect(http.StatusUnprocessableEntity, "GET /urls/a/stats?from=03/04/2027", nil)
	user.expect(http.StatusUnprocessableEntity, "GET /urls/a/stats?from=2027-02-01&to=2027-01-01", nil)

	user.expect(http.StatusNoContent, "DELETE /urls/b", nil)
	expect(root, "", "3 links, 7 theirs=4 a=3")
	user.create(object{"long_url": "https://example.com/", "custom_alias": "b"})
	if s := stats(user, "b", ""); s.Clicks+s.Visitors != 0 || len(s.Days)+len(s.Referrers) != 0 {
		t.Errorf("a new link under the code has %+v", s)
	}
}

func TestOldDaysGoAndTotalsStay(t *testing.T) {
	c, _, api := single(t)
	c.Must("restore", rig.PastClicks(c, "old", 10, 3000))
	whole := stats(api, "old", "")
	if whole.Clicks != 30_000 || len(whole.Days) != 10 || stats(api, "old", "?from="+whole.Days[2].Date+"&to="+whole.Days[5].Date).Clicks != 12_000 {
		t.Fatalf("%+v", whole)
	}
	c.Must("settings", "set", "stats_retention", "1s")
	rig.Eventually(t, "the old days are gone", func() error {
		if s := stats(api, "old", ""); len(s.Days)+len(s.Referrers) > 0 || s.Clicks != whole.Clicks || s.Bots != whole.Bots {
			return fmt.Errorf("%+v", s)
		}
		return nil
	})
	says(t, c.Must("links", "stats"), ": 0 clicks")
}

func TestTheClickLog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "clicks.jsonl")
	c := withEnvironments(newCluster(t, "--click-log", path).Found(""))
	n, api := c.Nodes[0], admin(t, c, c.Nodes[0])
	api.create(object{"long_url": "https://example.com/", "custom_alias": "Café"})
	api.expect(http.StatusOK, "PUT "+prod+"/file", numbered(1))
	logged := func() (line object) {
		rig.Eventually(t, "a line is logged", func() error {
			text, _ := os.ReadFile(path)
			if strings.Count(string(text), "\n") != 1 {
				return fmt.Errorf("%q", text)
			}
			line = decode[object](t, string(text))
			return nil
		})
		delete(line, "time")
		delete(line, "visitor")
		return line
	}
	visit(n, "caf%C3%A9", "User-Agent", agents[0].text, "Referer", "https://a.example/b")
	if got, want := logged(), (object{"code": "Café", "bot": false, "referrer": "a.example", "device": "desktop", "browser": "Chrome", "system": "Windows"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	must(t, os.Rename(path, path+".1"))
	follow(n, "goto.example.com/n", "User-Agent", agents[5].text)
	if got := logged(); got["environment"] != "prod" || got["path"] != "goto/n" || got["bot"] != true {
		t.Errorf("after rotating: %v", got)
	}

	// A pipe that nobody reads holds up neither visitors, nor counting, nor a stop.
	must(t, errors.Join(os.Remove(path), syscall.Mkfifo(path, 0o600)))
	clickAway(3000, func(_ int, req *fasthttp.Request, do func() *fasthttp.Response) {
		req.SetRequestURI(n.URL() + "/caf%C3%A9")
		do()
	})
	awaitClicks(api, "Caf%C3%A9", 3001)
	if code := n.Stop(t); code != 0 {
		t.Errorf("it exited with %d", code)
	}
}
