package faults

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hopring/internal/clock"
	"hopring/internal/datadir"
	"hopring/test/rig"
)

// These two measure, so they run only when asked for.

// metrics returns the values of a node's series whose names match.
func (w *world) metrics(m *member, name string) map[string]float64 {
	values := map[string]float64{}
	for _, match := range regexp.MustCompile(`(?m)^((?:`+name+`)(?:\{.*\})?) (.*)$`).FindAllStringSubmatch(w.send(m, "GET /-/metrics", "").body, -1) {
		values[match[1]], _ = strconv.ParseFloat(match[2], 64)
	}
	if len(values) == 0 {
		w.t.Fatalf("%s has no metric %s", m.Name, name)
	}
	return values
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// timed returns the median time of a request that is made of each node in turn, for a while.
func (w *world) timed(d time.Duration, status int, request func(i int) (string, string)) time.Duration {
	var times []time.Duration
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		line, body := request(len(times))
		a := w.send(w.members[len(times)%len(w.members)], line, body)
		if times = append(times, a.ended.Sub(a.began)); a.status != status {
			w.t.Fatal(a)
		}
	}
	return median(times)
}

func TestEightyMillisecondsBetweenZones(t *testing.T) {
	if *wide == 0 {
		t.Skip("it runs with -wide")
	}
	if !rig.Isolated(t) {
		return
	}
	w := newWorld(t, "aabbcc", nil)
	w.startClients(1)
	terms := func() (all []map[string]float64) {
		for _, m := range w.members {
			all = append(all, w.metrics(m, "hopring_group_terms_total"))
		}
		return all
	}
	redirect := func(i int) (string, string) { return "HEAD /" + w.old[i%oldLinks].ShortCode, "" }
	create := func(int) (string, string) {
		return "POST /api/v1/urls", `{"long_url": "https://example.org/", "reuse": false}`
	}
	w.timed(3*time.Second, http.StatusFound, redirect)
	near, before := w.timed(10*time.Second, http.StatusFound, redirect), terms()
	heal := w.network.Delay(rig.BetweenZones(w.Nodes))
	far, creates := w.timed(*wide/2, http.StatusFound, redirect), w.timed(*wide/2, http.StatusCreated, create)
	after := terms()
	heal()
	nearAgain := w.timed(10*time.Second, http.StatusFound, redirect)
	w.stopClients()

	t.Logf("median redirect: %v, and with no delay %v before and %v after; median create: %v, or %.2f round trips", far, near, nearAgain, creates, float64(creates)/float64(rig.RoundTrip))
	if !slices.EqualFunc(before, after, maps.Equal) {
		t.Errorf("there were elections: the terms went from\n%v to\n%v", before, after)
	}
	if far > max(near, nearAgain)*3/2 {
		t.Error("promise 6: redirects wait for another zone")
	}
	if creates < rig.RoundTrip || creates >= 3*rig.RoundTrip {
		t.Error("a create should take from one round trip to under three")
	}
	w.check()
}

func TestSoak(t *testing.T) {
	if *soak == 0 {
		t.Skip("it runs with -soak")
	}
	w := newWorld(t, "aabc", nil)
	// The clients' links are few and small. This adds weight, on links that do not grow in number, so that caches fill and logs are cut early.
	ballast := w.old[watched:]
	w.old = w.old[:watched]
	w.startClients(1)
	w.clients.Go(func() {
		for i := 0; clock.Sleep(w.working, 10*time.Millisecond); i++ {
			w.send(w.members[i%len(w.members)], "PATCH /api/v1/urls/"+ballast[i%len(ballast)].ShortCode,
				fmt.Sprintf(`{"long_url": "https://example.org/%d/%s"}`, i, strings.Repeat(rand.Text(), 600)))
		}
	})

	const parts, samples = 4, 60
	readings := map[string]*[parts][]float64{}
	for i := range parts * samples {
		time.Sleep(*soak / parts / samples)
		sums := map[string]float64{}
		for _, m := range w.members {
			for name, value := range w.metrics(m, "process_resident_memory_bytes|go_goroutines|process_open_fds") {
				sums[name] += value
			}
			sums["log_bytes"] += size(filepath.Join(m.Data, datadir.ShardLog)) + size(filepath.Join(m.Data, datadir.ControlLog))
		}
		for name, sum := range sums {
			if readings[name] == nil {
				readings[name] = new([parts][]float64)
			}
			readings[name][i/samples] = append(readings[name][i/samples], sum/float64(len(w.members)))
		}
	}
	w.stopClients()
	for name, r := range readings {
		t.Logf("%s a node, the median of each quarter: %.0f %.0f %.0f %.0f", name, median(r[0]), median(r[1]), median(r[2]), median(r[3]))
		// The first half is for filling up. Logs and memory rise and fall in between, so it is their peaks that must not be passed.
		if median(r[3]) > 1.1*slices.Max(slices.Concat(r[0], r[1])) {
			t.Errorf("%s keeps growing", name)
		}
	}
	w.check()
}

func size(path string) (bytes float64) {
	_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += float64(info.Size())
		}
		return nil // Files come and go.
	})
	return bytes
}
