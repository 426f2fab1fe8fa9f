package test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode"

	"hopring/internal/wire"
	"hopring/test/rig"
)

func TestIfMatchAndIdempotencyKey(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	api := admin(t, c, c.Nodes[0])
	fields := object{"long_url": "https://example.com/", "title": "once"}
	creates := race(12, func(i int) answer {
		return admin(t, c, c.Nodes[i%3]).call("POST /urls", fields, "Idempotency-Key", "k")
	})
	for _, a := range creates {
		if a.Status != http.StatusCreated || a.Header.Get("ETag") != creates[0].Header.Get("ETag") || c.Settle().Links != 1 {
			t.Fatalf("%v and %v", creates[0], a)
		}
	}
	api.expect(http.StatusUnprocessableEntity, "POST /urls", object{"long_url": "https://example.com/", "title": "twice"}, "Idempotency-Key", "k")
	c.Must("domains", "add", "links.example")
	api.expect(http.StatusUnprocessableEntity, "POST /urls", object{"long_url": "https://example.com/", "title": "once", "domain": "links.example"}, "Idempotency-Key", "k")
	if other := newUser(api, "user1", "").expect(http.StatusCreated, "POST /urls", fields, "Idempotency-Key", "k"); !strings.Contains(other.Body, `"owner":"user1"`) {
		t.Errorf("another user's key gave %v", other)
	}
	for range 2 {
		api.expect(http.StatusOK, "POST /urls/batch", object{"items": []object{fields, fields}}, "Idempotency-Key", "b")
	}
	if links := c.Settle().Links; links != 4 {
		t.Errorf("there are %d links", links)
	}

	code, etag := decode[wire.Link](t, creates[0].Body).ShortCode, creates[0].Header.Get("ETag")
	visit(c.Nodes[1], code)
	awaitClicks(api, code, 1)
	edits := race(12, func(i int) answer {
		return admin(t, c, c.Nodes[i%3]).call("PATCH /urls/"+code, object{"title": fmt.Sprint(i)}, "If-Match", etag)
	})
	if counts := countStatuses(edits); counts[http.StatusOK] != 1 || counts[http.StatusPreconditionFailed] != 11 {
		t.Errorf("got %v", counts)
	}
	fails(t, c.Run("links", "delete", code, "--if-match", etag), 1, "412")
	api.expect(http.StatusNoContent, "DELETE /urls/"+code, nil, "If-Match", `"x", W/`+api.get(code).ETag)
}

func TestHistoryKeepsTheLastTwenty(t *testing.T) {
	c, _, root := single(t)
	user := newUser(root, "user1", "")
	user.create(object{"long_url": "https://example.com/0", "custom_alias": "h"})
	history := func() []wire.Change {
		return decode[wire.List[wire.Change]](t, user.expect(http.StatusOK, "GET /urls/h/history", nil).Body).Items
	}
	root.expect(http.StatusOK, "PATCH /urls/h", object{"password": "p", "title": "", "max_visits": 3})
	if got := fmt.Sprint(history()[0].User, history()[0].Fields, history()[1].User, history()[1].Action); got != "admin[{password false true} {max_visits <nil> 3}]user1created" {
		t.Errorf("got %s", got)
	}
	for i := range 25 {
		user.expect(http.StatusOK, "PATCH /urls/h", object{"long_url": fmt.Sprint("https://example.com/", i+1)})
	}
	if h := history(); len(h) != 20 || h[0].Fields[0].To != "https://example.com/25" || h[19].Fields[0].From != "https://example.com/5" || h[0].At.Before(h[19].At) {
		t.Errorf("%+v", h)
	}
	if out := c.Must("links", "history", "h"); !strings.Contains(out, `long_url: "https://example.com/24" → "https://example.com/25"`) {
		t.Errorf("history printed:\n%s", out)
	}
	user.expect(http.StatusNoContent, "DELETE /urls/h", nil)
	if user.create(object{"long_url": "https://example.com/", "custom_alias": "h"}); len(history()) != 1 {
		t.Errorf("a new link has the history %+v", history())
	}
}

func TestPurge(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	root := admin(t, c, c.Nodes[0])
	owner, other := newUser(root, "owner", ""), newUser(root, "other", "")
	c.Must("settings", "set", "purge_after", "never")
	claim := func(alias string) object {
		return object{"long_url": "https://example.com/", "custom_alias": alias, "tags": []string{"t"}}
	}
	for _, alias := range []string{"a", "b", "live"} {
		if owner.create(claim(alias)); alias != "live" {
			owner.expect(http.StatusOK, "PATCH /urls/"+alias, object{"expiration_date": "2020-01-01"})
		}
	}
	c.Must("settings", "set", "purge_after", "1s")
	rig.Eventually(t, "the expired links are purged", func() error {
		if left := list(owner, "tag=t"); len(left) != 1 || left[0].ShortCode != "live" {
			return fmt.Errorf("%v", left)
		}
		return nil
	})
	awaitStatus(t, c.Nodes[1], "a", http.StatusNotFound)
	other.expect(http.StatusConflict, "POST /urls", claim("A"))
	owner.create(claim("a"))
	root.create(claim("b"))
}

func TestUsersTextStaysText(t *testing.T) {
	c, n, api := single(t)
	const hostile = "<script>alert(\"x\")</script>'\r\nSet-Cookie: a=1\x1b[2J\u202e\tend"
	refused := api.expect(http.StatusUnprocessableEntity, "POST /urls", object{"long_url": "https://example.com/", "custom_alias": hostile})
	api.create(object{
		"long_url": `https://example.com/"><script>`, "custom_alias": "t", "title": hostile, "tags": []string{hostile}, "password": "p",
		"variants": []object{{"name": hostile[:40], "weight": 1, "to": "https://example.com/<script>"}},
	})
	api.expect(http.StatusOK, "PATCH /urls/t", object{"title": hostile + "2"})
	newKey(api, object{"name": hostile})
	if got := api.get("t"); got.Title != hostile+"2" || got.Tags[0] != hostile {
		t.Errorf("%+v", got)
	}

	path, html := url.PathEscape(hostile), []string{"Accept", "text/html"}
	for _, a := range []answer{refused, visit(n, "t?"+path, html...), visit(n, path, html...), submit(n, "t", path, html...), submit(n, "t?"+path, "p"), api.call("GET /urls/"+path, nil)} {
		isPage := strings.HasPrefix(a.Header.Get("Content-Type"), "text/html")
		if a.Status == 0 || a.Header.Get("Set-Cookie") != "" || isPage && strings.Contains(a.Body, "script") {
			t.Errorf("%v with %v", a, a.Header)
		}
	}
	outputs := []string{
		n.Log(), c.Must("links", "get", "t"), c.Must("links", "list"), c.Must("links", "history", "t"), c.Must("keys", "list"),
		c.Run("links", "create", "https://example.com", "--tags", strings.Repeat("\x1b[2J", 50)).Err, c.Run("domains", "add", hostile).Err,
	}
	for _, out := range outputs {
		if strings.Contains(out, "\nSet-Cookie") || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("printed %q", out)
		}
	}
}
