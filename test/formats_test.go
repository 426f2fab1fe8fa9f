package test

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"hopring/internal/datadir"
	"hopring/internal/wire"
	"hopring/test/rig"
)

var writeFixtures = flag.Bool("write-fixtures", false, "write this version's data to testdata; never for a format that has been released")

// fixtureKey opens only the fixtures.
const fixtureKey = "the-admin-key-of-the-fixtures-0123456789"

func TestWriteFixtures(t *testing.T) {
	if !*writeFixtures {
		t.Skip("it runs with -write-fixtures")
	}
	dir := filepath.Join("testdata", fmt.Sprint("format", datadir.Format))
	must(t, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)))
	c := newCluster(t, "--shards", "2")
	c.Key = fixtureKey
	n := withEnvironments(c.Found("")).Nodes[0]
	root := admin(t, c, n)
	c.Must("settings", "set", "default_expiry", "never")
	c.Must("domains", "add", "links.example.net")
	c.Must("vanity", "push", write(t, "v.yaml", numbered(1)), "--env", "prod")
	c.Must("vanity", "push", write(t, "v.yaml", numbered(2)), "--env", "prod")
	owner := newUser(root, "owner", "")
	owner.create(object{"long_url": "https://example.org/plain"})
	owner.create(object{"long_url": "https://example.org/old", "custom_alias": "Café", "title": "A title", "tags": []string{"print"}})
	owner.create(object{"long_url": "https://example.org/gone", "custom_alias": "gone"})
	owner.create(object{"long_url": "https://example.org/once", "custom_alias": "once", "max_visits": 1})
	owner.create(object{"long_url": "https://example.org/locked", "custom_alias": "locked", "password": password})
	owner.create(object{"long_url": "https://blocked.example/", "custom_alias": "blocked"})
	owner.create(object{"long_url": "https://example.org/", "custom_alias": "ruled", "domain": "links.example.net",
		"rules": []object{{"language": []string{"de"}, "to": "https://example.org/de"}}, "variants": []object{{"name": "a", "weight": 1, "to": "https://example.org/a"}, {"name": "b", "weight": 1, "to": "https://example.org/a"}}})
	c.Must("blocklist", "add", "blocked.example")
	visit(n, "once")
	visit(n, "caf%C3%A9")
	awaitClicks(owner, "caf%C3%A9", 1)

	// A restart leaves tables, and a kill leaves logs to replay.
	n.Stop(t)
	n.Start().Await("writable")
	owner.expect(http.StatusOK, "PATCH /urls/caf%C3%A9", object{"long_url": "https://example.org/new"})
	owner.expect(http.StatusNoContent, "DELETE /urls/gone", nil)
	c.Must("backup", filepath.Join(dir, "backup"))
	must(t, os.WriteFile(filepath.Join(dir, "export.jsonl"), []byte(c.Must("links", "export")), 0o644))
	n.Kill()
	file, err := os.Create(filepath.Join(dir, "data.zip"))
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, errors.Join(archive.AddFS(os.DirFS(n.Data)), archive.Close(), file.Close()))
}

func TestDataOfEveryFormatOpensWhole(t *testing.T) {
	inParallel(t)
	for format := 1; format <= datadir.Format; format++ {
		dir := filepath.Join("testdata", fmt.Sprint("format", format))
		t.Run(dir+"/data.zip", func(t *testing.T) {
			archive, err := zip.OpenReader(filepath.Join(dir, "data.zip"))
			must(t, err)
			defer archive.Close()
			c := newCluster(t)
			n := c.Add("")
			must(t, os.CopyFS(n.Data, archive))
			c.Key = fixtureKey
			holdsTheFixture(t, c.Found())
		})
		t.Run(dir+"/backup", func(t *testing.T) {
			c := newCluster(t).Found("")
			c.Must("restore", filepath.Join(dir, "backup"))
			c.Key = fixtureKey
			holdsTheFixture(t, c)
		})
		t.Run(dir+"/export.jsonl", func(t *testing.T) {
			c := newCluster(t).Found("")
			c.Must("domains", "add", "links.example.net")
			c.Must("links", "import", filepath.Join(dir, "export.jsonl"))
			holdsTheFixturesLinks(t, c)
		})
	}
}

func holdsTheFixturesLinks(t *testing.T, c *rig.Cluster) {
	n := c.Nodes[0]
	if l := admin(t, c, n).get("caf%C3%A9"); l.Owner != "owner" || l.Title != "A title" || len(l.Tags) != 1 || l.Clicks != 1 || c.Settle().Links != 6 {
		t.Errorf("%+v", l)
	}
	must(t, redirects(n, map[string]string{"CAF%C3%89": "https://example.org/new"}))
	awaitStatus(t, n, "once", http.StatusGone)
	awaitStatus(t, n, "gone", http.StatusNotFound)
	for want, a := range map[string]answer{
		"https://example.org/de":     follow(n, "links.example.net/ruled", "Accept-Language", "de"),
		"https://example.org/a":      follow(n, "links.example.net/ruled"),
		"":                           visit(n, "locked"),
		"https://example.org/locked": send(http.MethodPost, n.URL()+"/locked", "password="+url.QueryEscape(password), "Content-Type", "application/x-www-form-urlencoded"),
	} {
		if a.Location() != want {
			t.Errorf("got %v, want %q", a, want)
		}
	}
}

func holdsTheFixture(t *testing.T, c *rig.Cluster) {
	holdsTheFixturesLinks(t, c)
	root := admin(t, c, c.Nodes[0])
	owner := logIn(root, "owner", password)
	says(t, owner.expect(http.StatusOK, "GET /urls/caf%C3%A9/history", nil).Body, "https://example.org/old")
	if again := decode[wire.Link](t, owner.expect(http.StatusOK, "POST /urls", object{"long_url": "https://example.org/plain"}).Body); again.ExpirationDate != nil {
		t.Errorf("%+v", again)
	}
	newUser(root, "other", "").expect(http.StatusConflict, "POST /urls", object{"long_url": "https://example.org/", "custom_alias": "gone"})
	awaitStatus(t, c.Nodes[0], "blocked", http.StatusGone)
	must(t, serves(c, 2))
	c.Must("vanity", "rollback", "--env", "prod")
	must(t, serves(c, 1))
}
