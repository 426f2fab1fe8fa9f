package faults

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/anishathalye/porcupine"

	"hopring/client"
	"hopring/test/rig"
)

// check runs when the faults have ended and the clients have stopped.
func (w *world) check() {
	defer func() {
		if w.t.Logf("calls and their statuses: %v", w.history.counts); w.t.Failed() {
			w.t.Log(strings.Join(w.history.notes, "\n"))
			w.examine()
		}
	}()
	alive := w.awaitCalm()
	w.checkLinks(alive)
	w.checkAliases(alive)
	w.checkVisits(alive)
	w.checkReplicas(alive)
	for _, m := range w.members {
		if !m.Running() {
			w.checkEnd(m)
		}
	}
}

// examine shows how each node stands, and has it end with its goroutines in its log.
func (w *world) examine() {
	for _, n := range w.Running() {
		status, _ := n.Status()
		w.t.Logf("%s: %v; writable: %v", n.Name, status, n.Probe("writable") == nil)
	}
	for _, n := range w.Running() {
		n.Signal(syscall.SIGQUIT)
	}
	for _, n := range w.Running() {
		n.ExitCode(w.t)
	}
}

// awaitCalm returns the members once they have settled by themselves. All that it does is what a service manager would.
func (w *world) awaitCalm() (alive []*member) {
	rig.Eventually(w.t, "the cluster has settled", func() error {
		var status *client.Status
		alive = slices.DeleteFunc(slices.Clone(w.members), func(m *member) bool {
			return m.leaving && !m.Running() && strings.Contains(m.Log(), "has been removed")
		})
		for _, m := range alive {
			if !m.Running() && w.t.Failed() {
				w.t.FailNow()
			}
			w.start(m)
		}
		for _, m := range alive {
			var err error
			if status, err = m.Status(); err == nil && !status.Settled {
				err = fmt.Errorf("%s says %+v", m.Name, *status)
			}
			if err = errors.Join(err, m.Probe("ready"), m.Probe("writable")); err != nil {
				return err
			}
		}
		if len(status.Nodes) != len(alive) {
			return fmt.Errorf("%d nodes run, and the members are %+v", len(alive), status.Nodes)
		}
		return nil
	})
	return alive
}

// answered repeats a read while a leadership that is still moving keeps it from being answered.
func (w *world) answered(read func() answer) (a answer) {
	rig.Eventually(w.t, "a read is answered", func() error {
		if a = read(); a.unknown() || a.unsent {
			return errors.New(a.String())
		}
		return nil
	})
	return a
}

func (w *world) checkLinks(alive []*member) {
	if len(w.history.order) == 0 {
		w.t.Error("no link was made, so this schedule proves nothing")
	}
	for _, l := range w.old {
		w.history.acknowledge(l.ShortCode, l.LongURL)
	}
	for i, code := range w.history.order {
		a := w.answered(func() answer { return w.send(alive[i%len(alive)], "HEAD /"+code, "") })
		if a.header.Get("Location") != w.history.links[code] {
			w.t.Errorf("promise 1: /%s was acknowledged: %v", code, a)
		}
	}
}

// checkAliases ends each key's history with a read, checks the history, and waits for every node to redirect as that read says.
func (w *world) checkAliases(alive []*member) {
	reader := &user{world: w, member: alive[0], seen: map[string]version{}}
	for _, key := range slices.Sorted(maps.Keys(w.history.operations)) {
		path, host := key, ""
		if key == vanity {
			path, host = "n", "goto.example.com"
			w.answered(reader.pull)
		} else {
			w.answered(func() answer { return reader.readAlias(key) })
		}
		operations := w.history.operations[key]
		if result := linearizable(operations); result != porcupine.Ok {
			w.t.Errorf("promise 2: the history of %s is %s:\n%s", key, result, lines(operations))
		}
		if visit, found := invented(operations); found {
			w.t.Errorf("promise 7: %s never led there: %v\n%s", key, visit, lines(operations))
		}
		if strings.HasPrefix(key, "limited") {
			continue // They lead nowhere once they are used up.
		}
		for _, m := range alive {
			rig.Eventually(w.t, "promise 5 is kept for "+key, func() error {
				if a, last := w.send(m, "HEAD /"+path, "", "Host", host), operations[len(operations)-1]; a.unknown() || a.header.Get("Location") != last.url {
					return fmt.Errorf("%v\nafter %v", a, last)
				}
				return nil
			})
		}
	}
}

func lines[T any](items []T) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintln(&text, item)
	}
	return text.String()
}

// tally sorts visits into those that were redirected, those of them whose node still runs, and those that may have been.
func tally(visits []answer) (redirected, kept, possible uint64) {
	for _, a := range visits {
		if a.status == http.StatusFound {
			if redirected++; a.life.Running() {
				kept++
			}
		}
		if a.status == http.StatusFound || a.unknown() {
			possible++
		}
	}
	return redirected, kept, possible
}

func (w *world) checkVisits(alive []*member) {
	for code, visits := range w.history.visits {
		redirected, _, possible := tally(visits)
		refused := slices.ContainsFunc(visits, func(a answer) bool { return a.status == http.StatusGone })
		if strings.HasPrefix(code, "limited") && (redirected > maxVisits || refused && possible < maxVisits) {
			w.t.Errorf("promise 2: /%s allows %d visits:\n%s", code, maxVisits, lines(visits))
		}
	}
	for _, l := range w.old[:watched] {
		_, kept, possible := tally(w.history.visits[l.ShortCode])
		rig.Eventually(w.t, "the clicks have arrived", func() error {
			a := w.send(alive[0], "GET /api/v1/urls/"+l.ShortCode, "")
			if a.link().Clicks > possible {
				w.t.Errorf("a click was counted twice: /%s has %d for %d visits", l.ShortCode, a.link().Clicks, possible)
			} else if a.status != http.StatusOK || a.link().Clicks < kept {
				return fmt.Errorf("%d of %d: %v", a.link().Clicks, kept, a)
			}
			return nil
		})
	}
}

func (w *world) checkReplicas(alive []*member) {
	rig.Eventually(w.t, "the replicas are compared", func() error {
		o := w.RunWith(w.Env(nodesOf(alive)...), "", "verify")
		if strings.Contains(o.Err, "differ") {
			w.t.Errorf("%s%s", o.Out, o.Err)
		} else if o.Code != 0 {
			return errors.New(o.Out + o.Err)
		}
		return nil
	})
}
