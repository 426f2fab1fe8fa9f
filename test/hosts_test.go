package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestDomains(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	api, n := admin(t, c, c.Nodes[0]), c.Nodes[1]
	c.Must("settings", "set", "base_url", "https://go.example.org/")
	c.Must("domains", "add", "Bücher.example.", "--root", "https://example.com/home", "--not-found", "https://example.com/404", "--expired", "https://example.com/old")
	const host = "xn--bcher-kva.example"
	for domain, to := range map[string]string{"go.example.org": "default", "BÜCHER.example": "books"} {
		admin(t, c, n).create(object{"long_url": "https://example.com/" + to, "custom_alias": "same", "domain": domain})
	}
	generated := api.create(object{"long_url": "https://example.com/", "domain": host})
	api.expect(http.StatusOK, "POST /urls", object{"long_url": "https://example.com/", "domain": host})
	api.expect(http.StatusOK, "PATCH /urls/"+generated.ShortCode+"?domain="+host, object{"expiration_date": "2020-01-01"})
	if generated.ShortURL != "https://"+host+"/"+generated.ShortCode || len(list(api, "domain="+host)) != 2 || len(list(api, "domain=default")) != 1 {
		t.Errorf("%+v", generated)
	}
	for _, tc := range [][3]string{
		{host, "same", "books"}, {strings.ToUpper(host) + ".:8080", "same", "books"}, {"other.example", "same", "default"},
		{host, "", "home"}, {host, "nope", "404"}, {host, generated.ShortCode, "old"},
	} {
		if a := visit(c.Nodes[0], tc[1], "Host", tc[0]); a.Status != http.StatusFound || a.Location() != "https://example.com/"+tc[2] {
			t.Errorf("%q: got %v", tc, a)
		}
	}
	awaitStatus(t, n, generated.ShortCode, http.StatusNotFound)
	c.Must("domains", "update", host, "--not-found", "")
	awaitStatus(t, n, "nope", http.StatusNotFound, "Host", host)
	awaitStatus(t, n, "", http.StatusFound, "Host", host)

	fails(t, c.Run("domains", "add", host), 1, "registered already")
	fails(t, c.Run("domains", "add", "go.example.org"), 1, "base_url")
	fails(t, c.Run("domains", "add", "https://a.example/"), 1, "not a host")
	fails(t, c.Run("settings", "set", "base_url", "https://"+host), 1, "registered domain")
	fails(t, c.Run("domains", "update", host, "--not-found", "https://"+host+"/404"), 1, "loop")
	fails(t, c.Run("domains", "remove", host), 1, "still has links")
	c.Must("links", "delete", generated.ShortURL)
	c.Must("links", "delete", "same", "--domain", host)
	c.Must("domains", "remove", host)
	must(t, redirects(n, map[string]string{"same": "https://example.com/default"}))
}

func TestBlocklist(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	api := admin(t, c, c.Nodes[0])
	blocked := []string{
		api.create(object{"long_url": "https://WWW.Bad.example./x"}).ShortCode,
		api.create(object{"long_url": "https://example.com/", "rules": []object{{"country": []string{"FR"}, "to": "https://bad.example/"}}}).ShortCode,
	}
	spared := api.create(object{"long_url": "https://notbad.example/bad.example"}).ShortCode
	expect := func(status int, codes ...string) {
		t.Helper()
		for _, n := range c.Nodes {
			for _, code := range codes {
				if a := visit(n, code); a.Status != status {
					t.Errorf("%s answers %v, want %d", n.Name, a, status)
				}
			}
		}
	}
	expect(http.StatusFound, blocked...)

	var many strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&many, "0.0.0.0 host%d.example\n", i)
	}
	if o := c.RunWith(c.Env(c.Nodes...), many.String(), "blocklist", "add", "--file", "-", "bad.example", "bücher.example", "192.0.2.1", "2001:db8::1"); !strings.Contains(o.Out, "100004") {
		t.Fatalf("%+v", o)
	}
	expect(http.StatusGone, blocked...)
	expect(http.StatusFound, spared)
	for _, host := range []string{
		"BAD.example", "a.b.bad.example.", "bad.example:8443", "%62ad.example", "bad。example", "ｂａｄ.example", "/bad.example", "BÜCHER.example", "xn--bcher-kva.example",
		"192.0.2.1", "3221225985", "0xc0.0.2.1", "0300.0.513", "[::ffff:192.0.2.1]", "[2001:DB8:0::1]", "host99999.example",
	} {
		to := "https://" + host + "/"
		for _, fields := range []object{{"long_url": to}, {"variants": []object{{"name": "a", "weight": 1, "to": to}}}} {
			if a := api.call("PATCH /urls/"+spared, fields); a.Status != http.StatusUnprocessableEntity || !strings.Contains(a.Body, "blocklist") {
				t.Errorf("%v: got %v", fields, a)
			}
		}
		api.expect(http.StatusUnprocessableEntity, "POST /urls", object{"long_url": to})
	}
	c.Must("blocklist", "remove", "BAD.example")
	expect(http.StatusFound, blocked...)
	if lines := strings.Count(c.Must("blocklist", "list"), "\n"); lines != 100_003 {
		t.Errorf("it lists %d", lines)
	}
}

func TestLoopsAreRefused(t *testing.T) {
	c, n, api := single(t)
	c.Must("domains", "add", "links.example")
	c.Must("settings", "set", "base_url", "https://go.example.org/s")
	loops := func(a answer) {
		t.Helper()
		if !strings.Contains(a.Body, "lead back to itself") {
			t.Errorf("got %v", a)
		}
	}
	for _, to := range []string{n.URL() + "/self", n.URL() + "/x/%2e./self", "http://GO.example.org/s/SELF/?a#b", "https://go.example.org:443/s/v1/urlservices/self"} {
		loops(api.call("POST /urls", object{"long_url": to, "custom_alias": "self"}))
	}
	api.create(object{"long_url": "https://links.example/self", "custom_alias": "self"})
	loops(api.call("POST /urls", object{"long_url": "https://go.example.org/s/self", "custom_alias": "self", "domain": "links.example"}))
	end := api.create(object{"long_url": "https://example.com/"})
	start := api.create(object{"long_url": end.ShortURL})
	loops(api.call("PATCH /urls/"+end.ShortCode, object{"rules": []object{{"device": []string{"ios"}, "to": start.ShortURL}}}))
	locked := api.create(object{"long_url": start.ShortURL, "password": "p"})
	newUser(api, "user1", "").expect(http.StatusForbidden, "PATCH /urls/"+start.ShortCode, object{"long_url": locked.ShortURL})
	loops(api.call("POST /urls/batch", object{"items": []object{{"long_url": n.URL() + "/b", "custom_alias": "a"}, {"long_url": n.URL() + "/a", "custom_alias": "b"}}}))
}
