package test

import (
	"encoding/xml"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"hopring/test/rig"
)

const (
	iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
	windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	secret  = "https://example.com/hidden-place"
)

func submit(n *rig.Node, path, password string, headers ...string) answer {
	return send(http.MethodPost, n.URL()+"/"+path, "password="+password, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func hides(t *testing.T, a answer, status int) {
	t.Helper()
	if a.Status != status || strings.Contains(fmt.Sprint(a.Header, a.Body), "hidden-place") || !strings.Contains(a.Header.Get("Cache-Control"), "no-store") {
		t.Errorf("got %v with %v; want %d, no-store and no destination", a, a.Header, status)
	}
}

func TestMaxVisitsIsExact(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	api := admin(t, c, c.Nodes[0])
	code := api.create(object{"long_url": secret, "max_visits": 10, "redirect_status": 301}).ShortCode
	hides(t, send(http.MethodHead, c.Nodes[1].URL()+"/"+code, nil), http.StatusOK)
	hides(t, visit(c.Nodes[1], code, "User-Agent", windows, "Sec-Purpose", "prefetch"), http.StatusOK)
	for _, bot := range []string{"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", "facebookexternalhit/1.1", "WhatsApp/2.23.20.0", "Twitterbot/1.0", "TelegramBot (like TwitterBot)"} {
		hides(t, visit(c.Nodes[2], code, "User-Agent", bot), http.StatusOK)
	}
	answers := race(200, func(i int) answer {
		return visit(c.Nodes[i%3], code, "User-Agent", []string{windows, "curl/8.5.0"}[i%2])
	})
	if counts := countStatuses(answers); counts[http.StatusFound] != 10 || counts[http.StatusGone] != 190 {
		t.Errorf("got %v", counts)
	}
	awaitClicks(api, code, 10)

	api.expect(http.StatusOK, "PATCH /urls/"+code, object{"max_visits": 12})
	if a := submit(c.Nodes[0], code, ""); a.Status != http.StatusSeeOther || a.Location() != secret || api.get(code).Visits != 11 {
		t.Errorf("the neutral page's button: %v", a)
	}
	c.Nodes[1].Kill()
	c.Nodes[2].Kill()
	hides(t, visit(c.Nodes[0], code), http.StatusServiceUnavailable)
}

func TestVariantsSplitAndStick(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	weights := map[string]float64{"https://example.com/a": 70, "https://example.com/b": 25, "https://example.com/c": 5, "https://example.com/d": 0}
	var variants []object
	for to, weight := range weights {
		variants = append(variants, object{"name": to[20:], "weight": weight, "to": to})
	}
	code := admin(t, c, c.Nodes[0]).create(object{"long_url": "https://example.com/", "variants": variants, "redirect_status": 308}).ShortCode
	const visitors = 20_000
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(16)
	shares := map[string]float64{}
	for i := range visitors {
		group.Go(func() error {
			// The addresses are only ever text in a header.
			who := []string{"X-Forwarded-For", fmt.Sprintf("2001:db8:%x::1", i/2), "User-Agent", []string{iPhone, windows}[i%2]}
			first, second := visit(c.Nodes[i%3], code, who...), visit(c.Nodes[(i+1)%3], code, who...)
			if first.Status != http.StatusTemporaryRedirect || first.Location() != second.Location() || first.Header.Get("Cache-Control") != "private, no-store" {
				return fmt.Errorf("visitor %d got %v and then %v", i, first, second)
			}
			mu.Lock()
			defer mu.Unlock()
			shares[first.Location()] += 100.0 / visitors
			return nil
		})
	}
	must(t, group.Wait())
	for to, weight := range weights {
		if math.Abs(shares[to]-weight) > 2 || weight == 0 && shares[to] > 0 {
			t.Errorf("got %v, want %v", shares, weights)
		}
	}
}

// countryFile is the smallest MaxMind-format file: the lower half of IPv4 is in DE, and the upper in FR.
func countryFile(t *testing.T) string {
	text := func(s string) string { return string([]byte{0x40 | byte(len(s))}) + s }
	record := func(country string) string {
		return "\xe1" + text("country") + "\xe1" + text("iso_code") + text(country)
	}
	const firstRecord = 1 + 16
	tree := []byte{0, 0, firstRecord, 0, 0, firstRecord + byte(len(record("DE")))}
	metadata := "\xe4" + text("node_count") + "\xc1\x01" + text("record_size") + "\xa1\x18" + text("ip_version") + "\xa1\x04" + text("binary_format_major_version") + "\xa1\x02"
	path := filepath.Join(t.TempDir(), "countries.mmdb")
	must(t, os.WriteFile(path, slices.Concat(tree, make([]byte, 16), []byte(record("DE")+record("FR")+"\xab\xcd\xefMaxMind.com"+metadata)), 0o600))
	return path
}

func TestRules(t *testing.T) {
	c := newCluster(t, "--geoip", countryFile(t)).Found("")
	n := c.Nodes[0]
	c.Must("links", "create", "https://example.com/unused", "--alias", "r", "--variant", "only=1:https://example.com/rest",
		"--rule", "device=iOS&language=de:https://example.com/german-iphone", "--rule", "device=mobile,tablet:https://example.com/mobile",
		"--rule", "language=pt-BR:https://example.com/brazil", "--rule", "country=fr,UK:https://example.com/near")
	c.Must("settings", "set", "country_header", "CF-IPCountry")
	for _, tc := range [][]string{
		{"german-iphone", "User-Agent", iPhone, "Accept-Language", "en;q=0.5, de-CH"},
		{"mobile", "User-Agent", iPhone, "Accept-Language", "en, de;q=0.9"},
		{"mobile", "User-Agent", strings.Replace(iPhone, "Safari/604.1", "Instagram 330.0.0.0", 1)},
		{"brazil", "User-Agent", windows, "Accept-Language", "pt-br"},
		{"rest", "User-Agent", windows, "Accept-Language", "pt-PT"},
		{"near", "X-Forwarded-For", "203.0.113.9"},
		{"rest", "X-Forwarded-For", "203.0.113.9", "CF-IPCountry", "US"},
		{"near", "CF-IPCountry", "gb"},
		{"rest", "Accept-Language", ";;;", "X-Forwarded-For", "nonsense"},
	} {
		if a := visit(n, "r?a=1", tc[1:]...); a.Location() != "https://example.com/"+tc[0]+"?a=1" {
			t.Errorf("%q: got %v", tc, a)
		}
	}
	for says, flag := range map[string]string{
		"not a device": "--rule=device=fridge:https://example.com", "not a country": "--rule=country=Germany:https://example.com",
		"rules[0].to": "--rule=language=de:javascript:1", "weight above 0": "--variant=a=0:https://example.com", "301, 302": "--redirect-status=303",
	} {
		fails(t, c.Run("links", "update", "r", flag), 1, says)
	}
	c.Must("links", "update", n.URL()+"/r", "--rule", "", "--variant", "")
	must(t, redirects(n, map[string]string{"r": "https://example.com/unused"}))
	exits(t, c.Add("", "--geoip", "main_test.go").Start(), "not an .mmdb file")
}

func TestPassword(t *testing.T) {
	// One password is hashed at a time with this few cores, so the count of guesses is exact.
	c := newCluster(t)
	c.Add("").Env = []string{"GOMAXPROCS=2"}
	n := c.Found().Nodes[0]
	api := admin(t, c, n)
	c.Must("settings", "set", "rate_limit.link_guesses", "3/h")
	for _, alias := range []string{"urls", "other"} {
		created := api.expect(http.StatusCreated, "POST /urls", object{"long_url": secret, "custom_alias": alias, "password": "öpen", "redirect_status": 307, "title": "hidden-place"})
		if strings.Contains(created.Body, "öpen") || strings.Contains(created.Body, "argon") {
			t.Errorf("the answer has the password: %s", created.Body)
		}
	}
	for _, path := range []string{"urls", "v1/urlservices/urls", "urls?password=%C3%B6pen"} {
		a := visit(n, path)
		if hides(t, a, http.StatusOK); !strings.Contains(a.Body, `<input name="password" type="password"`) {
			t.Errorf("no form in %s", a.Body)
		}
	}
	for _, a := range race(8, func(int) answer { return submit(n, "urls?a=1", "%C3%B6pen") }) {
		if a.Status != http.StatusSeeOther || a.Location() != secret+"?a=1" {
			t.Fatalf("got %v", a)
		}
	}
	guesses := race(20, func(i int) answer { return submit(n, "URLS", "wrong", "X-Forwarded-For", fmt.Sprint("203.0.113.", i)) })
	if counts := countStatuses(guesses); counts[http.StatusForbidden] > 3 || counts[http.StatusForbidden]+counts[http.StatusTooManyRequests] != 20 {
		t.Errorf("got %v", counts)
	}
	for _, a := range guesses {
		if hides(t, a, a.Status); a.Status == http.StatusTooManyRequests && a.Header.Get("Retry-After") == "" {
			t.Error("no Retry-After")
		}
	}
	if a := submit(n, "other", "%C3%B6pen"); a.Status != http.StatusSeeOther {
		t.Errorf("another link: %v", a)
	}
	c.Must("links", "update", "other", "--link-password", "")
	if a := visit(n, "other"); a.Status != http.StatusTemporaryRedirect {
		t.Errorf("with the password cleared: %v", a)
	}
}

func TestPlainOptions(t *testing.T) {
	_, n, api := single(t)
	const to = "https://example.com/"
	start := time.Now().Add(2 * time.Second)
	api.create(object{"long_url": to, "custom_alias": "soon", "starts_at": start.Format(time.RFC3339Nano)})
	if awaitStatus(t, n, "soon", http.StatusFound); time.Now().Before(start.Truncate(time.Millisecond)) {
		t.Error("it started early")
	}
	for _, step := range []struct {
		patch           object
		status          int
		location, cache string
	}{
		{object{"starts_at": "2099-01-01"}, 404, "", "private, no-store"},
		{object{"starts_at": nil, "disabled": true}, 410, "", "private, no-store"},
		{object{"disabled": nil, "redirect_status": 301}, 301, to + "?a=1", "private, max-age=3600"},
		{object{"redirect_status": 307, "forward_query": false}, 307, to, "private, no-store"},
		{object{"redirect_status": nil, "forward_query": nil}, 302, to + "?a=1", "private, no-store"},
	} {
		api.expect(http.StatusOK, "PATCH /urls/soon", step.patch)
		if a := visit(n, "soon?a=1"); a.Status != step.status || a.Location() != step.location || a.Header.Get("Cache-Control") != step.cache {
			t.Errorf("%v: got %v with %v", step.patch, a, a.Header)
		}
	}
	api.expect(http.StatusOK, "PATCH /urls/soon", object{"redirect_status": 308, "expiration_date": time.Now().Add(time.Minute).Format(time.RFC3339)})
	if age := decode[int](t, strings.TrimPrefix(visit(n, "soon").Header.Get("Cache-Control"), "private, max-age=")); age > 60 {
		t.Errorf("it may be cached for %d s, past its expiry", age)
	}
	for _, bad := range []object{{"max_visits": 0}, {"starts_at": "2099-01-01", "expiration_date": "2098-01-01"}, {"password": ""}, {"tags": []string{" "}}} {
		api.expect(http.StatusUnprocessableEntity, "PATCH /urls/soon", bad)
	}
}

func TestQRCodesScan(t *testing.T) {
	c, n, api := single(t)
	l := api.create(object{"long_url": "https://example.com/", "custom_alias": "café/1"})
	file := filepath.Join(t.TempDir(), "code.png")
	c.Must("links", "qr", l.ShortCode, "-o", file)
	svg := api.expect(http.StatusOK, "GET /urls/caf%C3%A9%2F1/qr?format=svg", nil)
	if err := xml.Unmarshal([]byte(svg.Body), new(struct{})); err != nil || svg.Header.Get("Content-Type") != "image/svg+xml" || !strings.HasPrefix(read(t, file), "\x89PNG") {
		t.Errorf("%v, %v", err, svg)
	}
	needs(t, "zbarimg")
	if out, err := exec.Command("zbarimg", "-q", "--raw", "--nodbus", file).Output(); err != nil || string(out) != n.URL()+"/caf%C3%A9/1\n" {
		t.Errorf("it scans as %q, %v", out, err)
	}
}
