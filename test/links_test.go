package test

import (
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/idna"

	"hopring/internal/link/linktest"
	"hopring/internal/wire"
	"hopring/test/rig"
)

// single returns a cluster of one and its admin.
func single(t *testing.T) (*rig.Cluster, *rig.Node, caller) {
	c := newCluster(t).Found("")
	return c, c.Nodes[0], admin(t, c, c.Nodes[0])
}

func TestDestinationsAndForwarding(t *testing.T) {
	_, n, api := single(t)
	for _, c := range append(linktest.Destinations(t), linktest.Forwarding(t)...) {
		a := api.call("POST /urls", object{"long_url": c.URL, "reuse": false})
		if c.Location == "" {
			if a.Status != http.StatusUnprocessableEntity || !strings.HasPrefix(decode[wire.Problem](t, a.Body).Detail, "long_url: ") {
				t.Errorf("%s: got %v, want a refusal", c.ID, a)
			}
			continue
		}
		l := decode[wire.Link](t, a.Body)
		if got := visit(n, l.ShortCode+"?"+c.Query); got.Location() != c.Location || l.LongURL != strings.Trim(c.URL, " \t\r\n") {
			t.Errorf("%s: got %.200v and long_url %.200q, want %.200q", c.ID, got, l.LongURL, c.Location)
		}
	}
}

func TestRealURLsComeBack(t *testing.T) {
	urls := strings.Split(strings.TrimSpace(string(linktest.Public(t, "..", "real-urls.txt"))), "\n")
	c, n, api := single(t)
	visitor, rewritten := c.Client(n), 0
	for part := range slices.Chunk(urls, wire.MaxBatch) {
		var items []object
		for _, u := range part {
			items = append(items, object{"long_url": u})
		}
		for i, item := range decode[wire.BatchResult](t, api.expect(http.StatusOK, "POST /urls/batch", object{"items": items}).Body).Items {
			if item.Link == nil {
				t.Fatalf("%s: %+v", part[i], item.Error)
			}
			_, got, err := visitor.Visit(t.Context(), "/"+item.Link.ShortCode)
			must(t, err)
			if got == part[i] {
				continue
			}
			rewritten++
			if want := asciiForm(t, part[i]); got != want {
				t.Errorf("%s: got %s, want %s", part[i], got, want)
			}
		}
	}
	// The count is the data set's own.
	if rewritten != 78 {
		t.Errorf("%d of %d were rewritten, want 78", rewritten, len(urls))
	}
}

var nonASCII = regexp.MustCompile(`[^!-~]+`)

// asciiForm is the rule for Location, written another way.
func asciiForm(t *testing.T, raw string) string {
	parts := strings.SplitN(raw, "/", 4)
	host, err := idna.ToASCII(parts[2])
	must(t, err)
	parts[2] = host
	return nonASCII.ReplaceAllStringFunc(strings.Join(parts, "/"), url.PathEscape)
}

func TestRedirectAnswers(t *testing.T) {
	_, n, api := single(t)
	const to = "https://example.com/a//b/../c%2Fd"
	generated := api.create(object{"long_url": to})
	for _, alias := range []string{"Docs/Start", "café", "urls", "🎉"} {
		api.create(object{"long_url": to, "custom_alias": alias})
	}
	code := generated.ShortCode
	if !regexp.MustCompile(`^[0-9A-Za-z]{7}$`).MatchString(code) || generated.ShortURL != n.URL()+"/"+code {
		t.Errorf("%+v", generated)
	}
	for _, path := range []string{code, code + "/", code + ").", code + "%22", "docs/START", "Docs%2FStart/", "CAF%C3%89", "cafe%CC%81", "urls", "%F0%9F%8E%89"} {
		if a := visit(n, path); a.Status != http.StatusFound || a.Location() != to || a.Header.Get("Cache-Control") != "private, no-store" {
			t.Errorf("/%s: %v %v", path, a, a.Header)
		}
	}
	otherCase := strings.ToUpper(code)
	if otherCase == code {
		otherCase = strings.ToLower(code)
	}
	for _, path := range []string{"nope", otherCase, "docs", "docs//start", "%00", "%ff", strings.Repeat("x", 2000)} {
		if a := visit(n, path); a.Status != http.StatusNotFound {
			t.Errorf("/%.20s: %v", path, a)
		}
	}
	if a := visit(n, ""); a.Location() != "/-/console" {
		t.Errorf("/: %v", a)
	}
	if a := visit(n, "nope", "Accept", "text/html,*/*"); !strings.Contains(a.Body, "<h1>Link not found</h1>") {
		t.Errorf("a browser gets %v", a)
	}
	if a := visit(n, code, "Cookie", strings.Repeat("c", 10_000), "Host", "any.example"); a.Status != http.StatusFound {
		t.Errorf("with a large cookie: %v", a)
	}
	if l := api.get("docs%2Fstart"); l.ShortCode != "Docs/Start" {
		t.Errorf("%+v", l)
	}
}

func TestPatchChangesOnlyWhatItNames(t *testing.T) {
	_, n, api := single(t)
	want := api.create(object{"long_url": "https://example.com/1", "custom_alias": "p", "title": "T", "tags": []string{"a", "b"}, "expiration_date": "2099-01-31"})
	patch := func(method string, body any) {
		t.Helper()
		got := decode[wire.Link](t, api.expect(http.StatusOK, method+" /urls/P", body).Body)
		want.UpdatedAt, want.Clicks, want.ETag = got.UpdatedAt, got.Clicks, got.ETag
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %+v, want %+v", body, got, want)
		}
	}
	must(t, redirects(n, map[string]string{"p": "https://example.com/1"}))
	want.LongURL = "https://example.com/2"
	patch("PATCH", object{"long_url": want.LongURL})
	must(t, redirects(n, map[string]string{"p": want.LongURL}))
	want.Title = "Back"
	patch("PUT", want)
	want.ExpirationDate, want.Tags = nil, []string{}
	patch("PATCH", object{"expiration_date": nil, "tags": nil, "clicks": 99, "owner": "else"})
	for _, bad := range []object{{"long_url": nil}, {"long_url": "nope", "title": "lost"}, {"custom_alias": "q"}, {"titel": "x"}} {
		api.expect(http.StatusUnprocessableEntity, "PATCH /urls/p", bad)
	}
	patch("PATCH", object{})

	api.expect(http.StatusNoContent, "DELETE /urls/p", nil)
	for _, request := range []string{"GET /urls/p", "DELETE /urls/p"} {
		api.expect(http.StatusNotFound, request, nil)
	}
	api.expect(http.StatusNotFound, "PATCH /urls/p", object{"title": "x"})
	if a := visit(n, "p"); a.Status != http.StatusNotFound {
		t.Errorf("deleted: %v", a)
	}
}

func TestExpiryAndReuse(t *testing.T) {
	c, n, api := single(t)
	plain := object{"long_url": "https://example.com/plain"}
	again := func() wire.Link { return decode[wire.Link](t, api.expect(http.StatusOK, "POST /urls", plain).Body) }
	first := api.create(plain)
	if life := first.ExpirationDate.Sub(first.CreatedAt); life.Round(24*time.Hour) != 1826*24*time.Hour {
		t.Errorf("it lives for %v", life)
	}
	c.Must("settings", "set", "default_expiry", "10y")
	renewed := again()
	c.Must("settings", "set", "default_expiry", "1h")
	if last := again(); last.ShortCode != first.ShortCode || !renewed.ExpirationDate.After(first.ExpirationDate.AddDate(4, 0, 0)) || !last.ExpirationDate.Equal(*renewed.ExpirationDate) {
		t.Errorf("first %+v, renewed %+v, then %+v", first, renewed, last)
	}
	api.create(object{"long_url": first.LongURL, "reuse": false})
	api.create(object{"long_url": first.LongURL, "title": "not plain"})
	api.expect(http.StatusOK, "PATCH /urls/"+first.ShortCode, object{"title": "edited"})
	second := api.create(plain)
	api.expect(http.StatusNoContent, "DELETE /urls/"+second.ShortCode, nil)
	api.create(plain)

	if l := api.create(object{"long_url": first.LongURL, "expiration_date": "never"}); l.ExpirationDate != nil {
		t.Errorf("%+v", l)
	}
	api.expect(http.StatusUnprocessableEntity, "POST /urls", object{"long_url": first.LongURL, "expiration_date": "2020-01-01"})
	brief := api.create(object{"long_url": first.LongURL, "expiration_date": time.Now().Add(2 * time.Second).Format(time.RFC3339Nano)})
	rig.Eventually(t, "a cached link expires", func() error {
		switch a := visit(n, brief.ShortCode); {
		case a.Status != http.StatusGone:
			return fmt.Errorf("%v", a)
		case time.Now().Before(*brief.ExpirationDate):
			t.Fatal("it expired early")
		}
		return nil
	})
}

func TestBatchAnswersEachItemInOrder(t *testing.T) {
	_, _, api := single(t)
	const to = "https://example.com/"
	var got []int
	for _, item := range decode[wire.BatchResult](t, api.expect(http.StatusOK, "POST /urls/batch", object{"items": []object{
		{"long_url": to, "custom_alias": "b"}, {"long_url": to, "custom_alias": "B"}, {"long_url": "nope"}, {"long_url": to}, {"long_url": to},
	}}).Body).Items {
		if got = append(got, item.Status); (item.Link != nil) != (item.Status < 300) || (item.Error != nil) == (item.Link != nil) {
			t.Errorf("%+v", item)
		}
	}
	if want := []int{201, 409, 422, 201, 200}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	api.expect(http.StatusUnprocessableEntity, "POST /urls/batch", object{"items": slices.Repeat([]object{{"long_url": to}}, wire.MaxBatch+1)})
}

func TestBadRequestsNameTheCause(t *testing.T) {
	c, n, api := single(t)
	kept := api.seed(3, 0)
	for _, bad := range []struct {
		request, body string
		status        int
		says          string
	}{
		{"POST /urls", `{"long_url": `, 400, "not valid JSON"},
		{"POST /urls", "{\"long_url\": \"https://example.com/\xe9\"}", 400, "UTF-8"},
		{"POST /urls", `{"long_url": "https://example.com/\ud83d\ude00\\ud800\ud800"}`, 400, "surrogate"},
		{"POST /urls", strings.Repeat("[", 50_000), 400, "depth"},
		{"POST /urls", ``, 400, "body is required"},
		{"POST /urls", `{}`, 422, "long_url"},
		{"POST /urls", `{"long_url": 5}`, 422, "long_url: expected string"},
		{"POST /urls", `{"long_url": "https://example.com", "alias": "a"}`, 422, "alias: unknown field"},
		{"POST /urls", `{"long_url": "https://example.com", "custom_alias": "a b"}`, 422, "custom_alias: may not contain ' '"},
		{"POST /urls", `{"long_url": "https://example.com", "domain": "example.org"}`, 422, "not a registered domain"},
		{"POST /urls", `{"long_url": "` + strings.Repeat("x", 2<<20) + `"}`, 413, "limit of 1 MB"},
		{"POST /urls/batch", strings.Repeat(" ", 49<<20), 413, "48 MB"},
		{"POST /urls/batch", `{"items": [` + strings.Repeat("{},", 100_000) + `{}]}`, 413, "60000 values"},
		{"POST /urls/batch", `{"items": [], "Items": [{"long_url": "https://example.com"}]}`, 422, "Items: unknown field"},
		{"POST /urls/abc", `{}`, 405, "GET"},
		{"GET /urls/a/b/c", ``, 404, "%2F"},
	} {
		a := api.call(bad.request, bad.body)
		if a.Status != bad.status || a.Header.Get("Content-Type") != "application/problem+json" || !strings.Contains(decode[wire.Problem](t, a.Body).Detail, bad.says) {
			t.Errorf("%s %.60q: got %v, want %d and %q", bad.request, bad.body, a, bad.status, bad.says)
		}
	}
	for _, key := range []string{"", c.Key + "x"} {
		caller{t, n, key}.expect(http.StatusUnauthorized, "POST /urls", object{"long_url": "https://example.com"})
	}
	if a := send(http.MethodPost, n.URL()+"/urls", "\ufeff"+`{"long_url": "https://example.com"}`, "Authorization", "bearer "+c.Key); a.Status != http.StatusCreated {
		t.Errorf("POST /urls with a byte-order mark: %v", a)
	}
	must(t, redirects(n, kept))
}

func TestLinkCommands(t *testing.T) {
	c, n, _ := single(t)
	if out := c.Must("links", "create", "https://example.com/1", "--alias", "a/b", "--tags", "x,y", "--title", "two\nlines \x1b[31m"); out != n.URL()+"/a/b\n" {
		t.Errorf("create printed %q", out)
	}
	c.Must("links", "update", "a/b", "--to", "https://example.com/2", "--expires", "never")
	l := decode[wire.Link](t, c.Must("links", "get", "a/b", "--json"))
	if l.LongURL != "https://example.com/2" || l.ExpirationDate != nil || !slices.Equal(l.Tags, []string{"x", "y"}) {
		t.Errorf("%+v", l)
	}
	if out := c.Must("links", "get", "a/b"); !strings.Contains(out, `two\nlines \x1b[31m`) {
		t.Errorf("get printed %q", out)
	}
	if first := c.Must("links", "create", "https://example.com/3"); c.Must("links", "create", "https://example.com/3") != first {
		t.Error("a plain create was not reused")
	}
	fails(t, c.Run("links", "create", "https://example.com", "--alias", "A/B"), 1, "taken")
	c.Must("links", "delete", "a/b")
	fails(t, c.Run("links", "get", "a/b"), 1, "no link has this code")
	fails(t, c.Run("links", "get"), 2, "Usage: hopring links get CODE")
	fails(t, c.Run("links", "creat"), 2, "Did you mean 'hopring links create'?")
	fails(t, c.Run("links", "frob"), 2, `unknown command "frob"`)
	fails(t, c.Run("status", "--key", ""), 1, "HOPRING_KEY")
	fails(t, c.Run("status", "--url", "localhost:8080"), 2, "http://")
	fails(t, c.Run("status", "--url", "http://"+rig.Loopback(rig.FreePort())), 1, "is a node running there?")
	fails(t, c.Run("status", "--url", strings.Replace(c.Nodes[0].URL(), "http", "https", 1)), 1, "write http://")
	fails(t, c.Run("status", "--url", "http://"+c.Nodes[0].Peer), 1, "--listen port")
	fails(t, c.Run("settings", "set", "schemes", "https,javascript"), 1, "never be allowed")
	fails(t, c.Run("settings", "set", "colour", "red"), 1, "not a setting")
	if out := c.Must("version"); !strings.HasPrefix(out, "hopring ") {
		t.Errorf("version printed %q", out)
	}
}
