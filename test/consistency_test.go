package test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"hopring/internal/wire"
	"hopring/test/rig"
)

// Four nodes, so that some of the visits are to a node with no replica.
func TestNoFalse404(t *testing.T) {
	c := newCluster(t).Found("", "", "", "")
	var tries errgroup.Group
	tries.SetLimit(16)
	for i := range 3000 {
		tries.Go(func() error {
			maker, reader := c.Nodes[i%4], c.Nodes[(i+1+i/4%3)%4]
			fields := object{"long_url": fmt.Sprint("https://example.com/", i)}
			// Asking first would poison a cache of misses.
			if alias := fmt.Sprint("a", i); i%2 == 0 {
				if fields["custom_alias"] = alias; visit(reader, alias).Status != http.StatusNotFound {
					return fmt.Errorf("%s was not a 404 before it was made", alias)
				}
			}
			a := admin(t, c, maker).call("POST /urls", fields)
			if a.Status != http.StatusCreated {
				return fmt.Errorf("create: %v", a)
			}
			l := decode[wire.Link](t, a.Body)
			return redirects(reader, map[string]string{l.ShortCode: l.LongURL})
		})
	}
	must(t, tries.Wait())
}

// race makes n requests at once, and returns their answers.
func race(n int, request func(i int) answer) []answer {
	answers, start := make([]answer, n), make(chan struct{})
	var racers sync.WaitGroup
	for i := range n {
		racers.Go(func() {
			<-start
			answers[i] = request(i)
		})
	}
	close(start)
	racers.Wait()
	return answers
}

func countStatuses(answers []answer) map[int]int {
	counts := map[int]int{}
	for _, a := range answers {
		counts[a.Status]++
	}
	return counts
}

func TestRacingCreates(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	for round := range 10 {
		claims := race(30, func(i int) answer {
			alias := fmt.Sprint([]string{"launch", "Launch", "LAUNCH", "lAuNcH"}[i%4], round)
			return admin(t, c, c.Nodes[i%3]).call("POST /urls", object{"long_url": fmt.Sprint("https://example.com/", i), "custom_alias": alias})
		})
		if counts := countStatuses(claims); counts[201] != 1 || counts[409] != 29 {
			t.Fatalf("claims got %v", counts)
		}
		for i, a := range claims {
			if a.Status == http.StatusCreated {
				must(t, redirects(c.Nodes[round%3], map[string]string{fmt.Sprint("launch", round): fmt.Sprint("https://example.com/", i)}))
			}
		}

		plain := race(30, func(i int) answer {
			return admin(t, c, c.Nodes[i%3]).call("POST /urls", object{"long_url": fmt.Sprint("https://example.com/plain/", round)})
		})
		codes := map[string]bool{}
		for _, a := range plain {
			codes[decode[wire.Link](t, a.Body).ShortCode] = true
		}
		if counts := countStatuses(plain); counts[201] != 1 || counts[200] != 29 || len(codes) != 1 {
			t.Fatalf("plain requests got %v and the codes %v", counts, codes)
		}
	}
}

func TestChangesReachEveryCache(t *testing.T) {
	c := newCluster(t).Found("", "", "", "")
	api := admin(t, c, c.Nodes[0])
	links := api.seed(40, 0)
	for _, n := range c.Nodes {
		must(t, redirects(n, links))
	}
	for code := range links {
		links[code] += "edited"
		api.expect(http.StatusOK, "PATCH /urls/"+code, object{"long_url": links[code]})
		for _, n := range c.Nodes {
			if got := admin(t, c, n).get(code).LongURL; got != links[code] {
				t.Fatalf("%s reads %s after the edit was acknowledged", n.Name, got)
			}
		}
	}
	for _, n := range c.Nodes {
		rig.Eventually(t, "the edits show", func() error { return redirects(n, links) })
	}
	for code := range links {
		api.expect(http.StatusNoContent, "DELETE /urls/"+code, nil)
	}
	for _, n := range c.Nodes {
		for code := range links {
			awaitStatus(t, n, code, http.StatusNotFound)
		}
	}
}

func awaitStatus(t *testing.T, n *rig.Node, path string, status int, headers ...string) {
	t.Helper()
	rig.Eventually(t, fmt.Sprintf("%s answers /%s with %d", n.Name, path, status), func() error {
		if a := visit(n, path, headers...); a.Status != status {
			return fmt.Errorf("%v", a)
		}
		return nil
	})
}

func awaitClicks(api caller, code string, want uint64) {
	api.t.Helper()
	rig.Eventually(api.t, "the clicks are counted", func() error {
		got := api.get(code).Clicks
		if got > want {
			api.t.Fatalf("%d clicks were counted, want %d", got, want)
		}
		if got < want {
			return fmt.Errorf("%d of %d", got, want)
		}
		return nil
	})
}

func TestClicksAreCountedOnce(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	first, api := c.Nodes[0], admin(t, c, c.Nodes[0])
	fields := object{"long_url": "https://example.com/", "custom_alias": "hot"}
	api.create(fields)
	for i := range 300 {
		visit(c.Nodes[i%3], "HOT")
		if a := send(http.MethodHead, c.Nodes[i%3].URL()+"/hot", nil); a.Status != http.StatusFound {
			t.Fatalf("HEAD: %v", a)
		}
	}
	for _, n := range c.Nodes {
		awaitClicks(admin(t, c, n), "hot", 300)
	}

	// A clean stop flushes.
	visit(c.Nodes[2], "hot")
	if code := c.Nodes[2].Stop(t); code != 0 || api.get("hot").Clicks != 301 {
		t.Errorf("it exited with %d, and there are %d clicks", code, api.get("hot").Clicks)
	}
	// Without a quorum it saves them.
	c.Nodes[1].Kill()
	visit(first, "hot")
	first.Stop(t)
	first.Start()
	c.Nodes[1].Start()
	first.Await("writable")
	awaitClicks(api, "hot", 302)

	// What was saved is sent again after a crash, and a click on a deleted link is sent late. Neither may count.
	first.Kill()
	first.Start().Await("writable")
	visit(first, "hot")
	awaitClicks(api, "hot", 303)
	visit(first, "hot")
	api.expect(http.StatusNoContent, "DELETE /urls/hot", nil)
	api.create(fields)
	visit(first, "hot")
	first.Stop(t)
	first.Start().Await("writable")
	awaitClicks(api, "hot", 1)
}
