package test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"hopring/internal/wire"
	"hopring/test/rig"
)

const (
	referral  = "ccid=DBT&utm_medium=referral&utm_source=physician&utm_campaign=enr-referral&utm_term=und&utm_content=und"
	campaigns = `{
  "join": {
    "share": "` + referral + `",
    "spring": {"variants": [{"name": "a", "weight": 80, "to": "ccid=A"},
                            {"name": "b", "weight": 20, "to": "ccid=B"}]}
  },
  "goto": {"account": "tab=account", "help": "https://help.example.org/start"},
  "sms": {"stop": "tab=sms"}, "nudges": {"walk": "tab=steps"}
}
`
	prod = "/vanity/environments/prod"
)

func write(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// withEnvironments adds int and prod.
func withEnvironments(c *rig.Cluster) *rig.Cluster {
	c.Must("vanity", "env", "int", "--domain", "int.example.com", "--target", "https://test.example.com/", "--no-code", "sms,goto,nudges")
	c.Must("vanity", "env", "prod", "--domain", "example.com", "--target", "https://welcome.example.com", "--no-code", "sms,goto,nudges")
	return c
}

// numbered is a file whose one path says which it is.
func numbered(n int) string { return fmt.Sprintf("goto:\n  n: https://example.org/%d\n", n) }

func follow(n *rig.Node, address string, headers ...string) answer {
	host, path, _ := strings.Cut(address, "/")
	return visit(n, path, append(headers, "Host", host)...)
}

// serves returns nil if every running node has the numbered file live in prod.
func serves(c *rig.Cluster, number int) error {
	for _, n := range c.Running() {
		if a := follow(n, "goto.example.com/n"); a.Location() != fmt.Sprint("https://example.org/", number) {
			return fmt.Errorf("%s answers %v, want %d", n.Name, a, number)
		}
	}
	return nil
}

func says(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func TestVanityAnswers(t *testing.T) {
	c := withEnvironments(newCluster(t).Found("a", "b", "c"))
	api, file := admin(t, c, c.Nodes[0]), write(t, "vanity.json", campaigns)
	api.create(object{"long_url": "https://example.org/a-user's", "custom_alias": "share"})
	says(t, c.Must("vanity", "check", file), "6 paths")
	says(t, c.Must("vanity", "push", file, "--env", "prod", "--dry-run"), "+ goto/help", "would be live")
	if a := follow(c.Nodes[0], "goto.example.com/help"); a.Status != http.StatusNotFound {
		t.Errorf("after a dry run: %v", a)
	}
	says(t, c.Must("vanity", "push", file, "--env", "prod"), "6 added", "Version 1 is live in prod")
	for address, want := range map[string]string{
		"join.example.com/LIV-ALL/share":              "https://welcome.example.com/LIV-ALL?" + referral,
		"JOIN.example.com.:80/liv/Share/?ccid=x&a=%2": "https://welcome.example.com/liv?" + referral + "&a=%2",
		"join.example.com/share":                      "",
		"goto.example.com/account":                    "https://welcome.example.com?tab=account",
		"goto.example.com/LIV/account":                "https://welcome.example.com/LIV?tab=account",
		"goto.example.com/help":                       "https://help.example.org/start",
		"sms.example.com/stop":                        "https://welcome.example.com?tab=sms",
		"nudges.example.com/walk":                     "https://welcome.example.com?tab=steps",
	} {
		for _, n := range c.Nodes {
			if a := follow(n, address); a.Location() != want || (a.Status == http.StatusNotFound) != (want == "") || a.Header.Get("Cache-Control") != "private, no-store" {
				t.Errorf("%s on %s: got %v", address, n.Name, a)
			}
		}
		if o := c.Run("vanity", "test", address, "--json"); decode[wire.VanityTest](t, o.Out).Location != want || (o.Code == 0) != (want != "") {
			t.Errorf("%s: %+v", address, o)
		}
	}
	says(t, c.Run("vanity", "test", "join.example.com/share").Out, "code is missing")
	says(t, c.Must("vanity", "test", "https://join.example.com/X/spring"), "weight 20", "https://welcome.example.com/X?ccid=B", "line 4")

	got := map[string]uint64{}
	for i := range 500 {
		from := []string{"X-Forwarded-For", fmt.Sprintf("198.51.%d.%d", i/250, i%250)}
		one, other := follow(c.Nodes[i%3], "join.example.com/X/spring", from...).Location(), follow(c.Nodes[(i+1)%3], "join.example.com/X/spring", from...).Location()
		if got[strings.ToLower(one[len(one)-1:])] += 2; one != other {
			t.Fatalf("one visitor got %s and %s", one, other)
		}
	}
	if got["b"] < 110 || got["b"] > 290 {
		t.Errorf("80 to 20 came out as %v", got)
	}
	rig.Eventually(t, "the variants are counted", func() error {
		top := decode[wire.VanityStats](t, c.Must("vanity", "stats", "--env", "prod", "--json")).Paths
		want := []wire.VariantStats{{Name: "a", Clicks: got["a"], Share: float64(got["a"]) / 1000}, {Name: "b", Clicks: got["b"], Share: float64(got["b"]) / 1000}}
		if len(top) != 6 || top[0].Path != "join/spring" || !slices.Equal(top[0].Variants, want) {
			return fmt.Errorf("%+v", top)
		}
		return nil
	})
	says(t, c.Must("vanity", "stats", "JOIN/Spring", "--env", "prod"), "1000 clicks from an estimated 500 visitors", "VARIANT")
	says(t, c.Must("status", "--hot"), "//join.example.com/spring")

	api.expect(http.StatusNoContent, "DELETE "+prod+"?dry_run=true", nil)
	api.expect(http.StatusPreconditionFailed, "PUT "+prod, object{"target": "https://example.org"}, "If-Match", "9")
	fails(t, c.Run("vanity", "stats", "goto/acount", "--env", "prod"), 1, "no such path")
	c.Must("blocklist", "add", "example.org")
	fails(t, c.Run("vanity", "promote", "prod", "int"), 1, "line 7: goto/help", "blocklist")
	awaitStatus(t, c.Nodes[1], "help", http.StatusGone, "Host", "goto.example.com")
	fails(t, c.Run("vanity", "push", file, "--env", "int"), 1, "line 7: goto/help", "blocklist")
	c.Must("blocklist", "remove", "example.org")

	// A subdomain that has left the file is still no way to users' links.
	c.Must("vanity", "push", write(t, "next.yaml", numbered(1)), "--env", "prod")
	fails(t, c.Run("domains", "add", "join.example.com"), 1, "vanity site")
	fails(t, c.Run("settings", "set", "base_url", "https://join.example.com"), 1, "vanity site")
	c.Must("domains", "add", "links.example.com")
	fails(t, c.Run("vanity", "push", write(t, "bad.yaml", "links: {a: b=1}"), "--env", "prod"), 1, "short links")

	backup := filepath.Join(t.TempDir(), "backup")
	c.Must("backup", backup)
	restored := newCluster(t, "--shards", "2").Found("")
	restored.Must("restore", backup)
	restored.Key = c.Key
	for _, c := range []*rig.Cluster{c, restored} {
		must(t, serves(c, 1))
		awaitStatus(t, c.Nodes[0], "share", http.StatusNotFound, "Host", "join.example.com")
		says(t, c.Must("vanity", "stats", "--env", "prod", "--csv"), "join/spring,,1000")
		says(t, c.Must("vanity", "diff", "prod", file), "6 added, 0 changed, 1 removed")
		c.Must("vanity", "rollback", "--env", "prod")
		if pulled := c.Must("vanity", "pull", "--env", "prod"); pulled != campaigns {
			t.Errorf("pulled %q", pulled)
		}
		c.Must("vanity", "remove", "prod")
		awaitStatus(t, c.Nodes[0], "share", http.StatusNotFound, "Host", "join.example.com")
		c.Must("domains", "add", "join.example.com")
	}
}

func TestVanityReleasesAreAtomic(t *testing.T) {
	c := withEnvironments(newCluster(t).Found("a", "b", "c"))
	editor := newUser(admin(t, c, c.Nodes[0]), "editor", "editor")
	editor.expect(http.StatusOK, "PUT "+prod+"/file", numbered(1))
	editor.expect(http.StatusOK, "PUT /vanity/environments/int/file", numbered(2))
	must(t, serves(c, 1))

	var stop atomic.Bool
	var visitors sync.WaitGroup
	var visits atomic.Int64
	defer visitors.Wait()
	defer stop.Store(true)
	for _, n := range c.Nodes {
		visitors.Go(func() {
			for ; !stop.Load() && visits.Load() < 1e6; visits.Add(1) {
				if a := follow(n, "goto.example.com/n"); a.Location() != "https://example.org/1" && a.Location() != "https://example.org/2" {
					t.Errorf("%s answers %v", n.Name, a)
					return
				}
			}
		})
	}
	// Each shows everywhere by the time it is answered.
	for i := 0; i < 10 || visits.Load() < 1000 && !t.Failed(); i++ {
		editor.node = c.Nodes[i%3]
		editor.expect(http.StatusOK, "POST "+prod+"/promote", object{"from": "int"})
		must(t, serves(c, 2))
		editor.expect(http.StatusOK, "POST "+prod+"/rollback", nil)
		must(t, serves(c, 1))
	}
	stop.Store(true)
	visitors.Wait()
	says(t, c.Must("vanity", "history", "--env", "prod"), "editor  rolled back", "from int")

	etag := editor.expect(http.StatusOK, "GET "+prod+"/file", nil).Header.Get("ETag")
	statuses := countStatuses(race(6, func(i int) answer {
		return caller{t, c.Nodes[i%3], editor.key}.call("PUT "+prod+"/file", numbered(10+i), "If-Match", etag)
	}))
	if statuses[http.StatusOK] != 1 || statuses[http.StatusPreconditionFailed] != 5 {
		t.Errorf("six editors at once: %v", statuses)
	}

	broken := "goto:\n  a: b=1\n  A: b=2\n  c: https://example.org/{code}\n"
	faults := decode[wire.Problem](t, editor.expect(http.StatusUnprocessableEntity, "PUT "+prod+"/file", broken).Body).Errors
	if len(faults) != 2 || faults[0].Line != 3 || faults[1].Line != 4 {
		t.Errorf("%+v", faults)
	}
	fails(t, c.RunWith(nil, broken, "vanity", "check", "-", "--no-code", "goto"), 1, "line 3: goto/A", "line 4: goto/c", "2 faults")

	var large strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&large, "  p%d: %s\n", i, referral)
	}
	if r := decode[wire.Release](t, editor.expect(http.StatusOK, "PUT "+prod+"/file", numbered(3)+large.String()).Body); r.Diff.Added != 50_000 || r.Diff.Changed != 1 {
		t.Errorf("%d added, %d changed", r.Diff.Added, r.Diff.Changed)
	}
}

func TestAScheduledPromotionOutlivesTheLeader(t *testing.T) {
	c := withEnvironments(newCluster(t).Found("a", "b", "c"))
	push := func(environment string, n int) string {
		return c.Must("vanity", "push", write(t, "v.yaml", numbered(n)), "--env", environment)
	}
	push("int", 1)
	c.Must("vanity", "promote", "int", "prod", "--after", "1h")
	says(t, c.Must("vanity", "list"), "Version 1 from int goes live in prod at")
	says(t, push("prod", 2), "promotion of version 1 from int to prod was cancelled")
	leader := c.Named(c.Settle().Control.Leader)
	says(t, c.Must("vanity", "promote", "int", "prod", "--after", "4s"), "- goto/n", "goes live")
	leader.Kill()
	c.Running()[0].Await("writable")
	push("int", 3)
	rig.Eventually(t, "the promotion happens", func() error { return serves(c, 1) })
	leader.Start()
	c.Settle()
	must(t, serves(c, 1))
	if history := c.Must("vanity", "history", "--env", "prod"); strings.Count(history, "as scheduled") != 1 {
		t.Error(history)
	}
}

func TestAVanitySource(t *testing.T) {
	var content atomic.Value
	var asked, unchanged atomic.Int64
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer asked.Add(1)
		text, _ := content.Load().(string)
		etag := fmt.Sprintf(`"%d-%x"`, len(text), text[:min(len(text), 60)])
		switch w.Header().Set("ETag", etag); {
		case text == "missing":
			http.NotFound(w, r)
		case text == "elsewhere":
			http.Redirect(w, r, "http://localhost:1/", http.StatusFound)
		case text == "slow":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case r.Header.Get("If-None-Match") == etag:
			unchanged.Add(1)
			w.WriteHeader(http.StatusNotModified)
		default:
			fmt.Fprint(w, text)
		}
	}))
	defer source.Close()
	c := withEnvironments(newCluster(t).Found("a", "b", "c"))
	api := admin(t, c, c.Nodes[0])
	await := func(what string, holds func(wire.Environment) bool) {
		t.Helper()
		rig.Eventually(t, what, func() error {
			if a := api.call("GET "+prod, nil); !holds(decode[wire.Environment](t, a.Body)) {
				return errors.New(a.Body)
			}
			return nil
		})
	}
	polled := func(counter *atomic.Int64) {
		enough := counter.Load() + 3
		await("the source is asked", func(wire.Environment) bool { return counter.Load() >= enough })
	}

	content.Store(numbered(1))
	if out := c.Must("vanity", "env", "prod", "--source", source.URL+"/v.yaml?token=hidden", "--poll", "100ms"); strings.Contains(out, "hidden") {
		t.Error(out)
	}
	polled(&unchanged)
	await("it waits for a refresh", func(e wire.Environment) bool { return len(e.Pending) == 1 && e.Version == 0 })
	says(t, c.Must("vanity", "refresh", "--env", "prod"), "Version 1 is live")
	c.Must("vanity", "env", "prod", "--delay", "300ms")
	content.Store(numbered(2))
	rig.Eventually(t, "the change is live", func() error { return serves(c, 2) })
	c.Must("vanity", "rollback", "--env", "prod")

	for _, broken := range [][2]string{
		{"goto: {n: example.org/3}", "no scheme"}, {"", "empty"}, {"missing", "404"}, {"elsewhere", "redirects to"},
		{numbered(3) + strings.Repeat("#", 16<<20), "16 MB"}, {"slow", "within 10s"},
	} {
		content.Store(broken[0])
		await("the failure shows", func(e wire.Environment) bool { return strings.Contains(e.Source.Failure, broken[1]) })
	}
	says(t, c.Must("status"), "source of prod has been failing")
	says(t, metrics(c, c.Nodes[0]).Body, `hopring_vanity_source_failing{environment="prod"} 1`)
	content.Store("# saved again\n" + numbered(2))
	await("it is well again", func(e wire.Environment) bool { return e.Source.Failure == "" })
	polled(&unchanged)
	await("the rollback holds", func(e wire.Environment) bool { return e.Version == 1 && len(e.Pending) == 0 })

	source.Close()
	fails(t, c.Run("vanity", "refresh", "--env", "prod"), 1, "cannot be reached")
	for _, n := range c.Nodes {
		n.Stop(t)
	}
	c.Nodes[0].Start().Await("ready")
	must(t, serves(c, 1))
	says(t, c.Must("status"), "source of prod has been failing")
}
