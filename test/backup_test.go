package test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hopring/client"
	"hopring/internal/link"
	"hopring/internal/wire"
	"hopring/ring"
)

func TestBackupRestoresIntoAnotherShape(t *testing.T) {
	source := newCluster(t).Found("a", "b", "c")
	api := admin(t, source, source.Nodes[0])
	source.Must("settings", "set", "base_url", "https://go.example.org")
	links := api.seed(1500, 2000)
	api.create(object{"long_url": "https://example.com/é", "custom_alias": "Kept/é", "title": "T", "tags": []string{"x"}, "expiration_date": "2099-01-01"})
	api.create(object{"long_url": "https://example.com/", "custom_alias": "gone"})
	api.expect(http.StatusNoContent, "DELETE /urls/gone", nil)
	visit(source.Nodes[1], "kept/%C3%A9")
	awaitClicks(api, "kept%2F%C3%A9", 1)
	api.expect(http.StatusOK, "PATCH /urls/kept%2F%C3%A9", object{"max_visits": 5})
	visit(source.Nodes[1], "kept/%C3%A9")
	awaitClicks(api, "kept%2F%C3%A9", 2)
	kept := api.get("kept%2F%C3%A9")
	user := newUser(api, "user1", "")
	api.expect(http.StatusCreated, "POST /domains", object{"name": "links.example", "root_url": "https://example.com/"})
	user.create(object{"long_url": "https://example.com/", "domain": "links.example", "tags": []string{"x"}})
	source.Must("blocklist", "add", "bad.example")
	answers := func() (all []string) {
		for _, path := range []string{"/users", "/keys?user=user1", "/domains", "/blocklist", "/settings", "/urls?tag=x", "/urls/kept%2F%C3%A9/history"} {
			all = append(all, api.expect(http.StatusOK, "GET "+path, nil).Body)
		}
		return all
	}
	before := answers()

	file := filepath.Join(t.TempDir(), "hopring.backup")
	load := startLoad(t, source, source.Nodes[1].URL())
	written := decode[client.BackupSummary](t, source.Must("backup", file, "--json"))
	load.finish()
	after := api.seed(200, 0)
	fails(t, source.Run("restore", file), 1, "already has links")
	whole, err := os.ReadFile(file)
	must(t, err)

	target := newCluster(t, "--shards", "16").Found("")
	node, altered := target.Nodes[0], slices.Clone(whole)
	altered[len(altered)/2] ^= 1
	for says, content := range map[string][]byte{"cut short": whole[:len(whole)-100], "altered": altered, "not a Hopring backup": []byte("code,url\n")} {
		bad := filepath.Join(t.TempDir(), "bad")
		must(t, os.WriteFile(bad, content, 0o600))
		fails(t, target.Run("restore", bad), 1, says)
	}
	if status := target.Settle(); status.Links != 0 {
		t.Fatalf("a bad file changed the cluster: %+v", status)
	}

	// Interrupted after its first part, and the node killed too.
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if target.Client(node).Restore(ctx, bytes.NewReader(whole), written, func(int64) { interrupt() }) == nil {
		t.Fatal("the restore was not interrupted")
	}
	node.Kill()
	node.Start().AwaitLog("ready")
	if a := visit(node, "gone"); a.Status != http.StatusServiceUnavailable {
		t.Errorf("in the middle of a restore: %v", a)
	}
	other := filepath.Join(t.TempDir(), "other")
	source.Must("backup", other)
	fails(t, target.Run("restore", other), 1, "another backup")
	target.Must("restore", file)

	fails(t, target.Run("restore", file), 1, "use the keys of the one that was backed up")
	target.Key = source.Key
	api = admin(t, target, node)
	if status, got := target.Settle(), api.get("kept%2F%C3%A9"); len(status.Shards) != 16 || status.Links != uint64(written.Links) || !reflect.DeepEqual(got, kept) {
		t.Errorf("%d of %d links, and\n%+v, want\n%+v", status.Links, written.Links, got, kept)
	}
	if got := answers(); !slices.Equal(got, before) {
		t.Errorf("got\n%s, want\n%s", got, before)
	}
	user.node = node
	user.expect(http.StatusOK, "GET /me", nil)
	logIn(user, "user1", password)
	must(t, redirects(node, links))
	awaitStatus(t, node, "gone", http.StatusNotFound)
	for _, code := range slices.Collect(maps.Keys(links))[:50] {
		if l := decode[wire.Link](t, api.expect(http.StatusOK, "POST /urls", object{"long_url": links[code]}).Body); l.ShortCode != code {
			t.Errorf("%s was not reused", code)
		}
	}
	for code := range api.seed(3000, 0) {
		if after[code] != "" {
			t.Errorf("%s was issued after the backup, and now again", code)
		}
	}
}

func TestStaleBackupFromASurvivor(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	survivor, file := c.Nodes[2], filepath.Join(t.TempDir(), "backup")
	links := admin(t, c, c.Nodes[0]).seed(300, 0)
	survivor.Stop(t)
	survivor.Start().Await("ready") // Ready means caught up.
	c.Nodes[0].Kill()
	c.Nodes[1].Kill()
	fails(t, c.Run("backup", file), 1, "--stale")
	if left, _ := os.ReadDir(filepath.Dir(file)); len(left) > 0 {
		t.Errorf("a failed backup left %v", left)
	}
	if o := c.Run("backup", file, "--stale"); o.Code != 0 || !strings.Contains(o.Err, "may be missing: shard 0") {
		t.Fatalf("%+v", o)
	}
	fresh := newCluster(t, "--shards", "2").Found("", "", "")
	fresh.Must("restore", file)
	for _, n := range fresh.Nodes {
		must(t, redirects(n, links))
	}
}

func TestPartialBackupSavesTheShardsThatSurvive(t *testing.T) {
	// Zone a's two nodes share its copy of the shards.
	c := newCluster(t).Found("a", "b", "c", "a")
	survivor, file := c.Nodes[3], filepath.Join(t.TempDir(), "backup")
	links := admin(t, c, c.Nodes[0]).seed(300, 0)
	survivor.Stop(t)
	survivor.Start().Await("ready")
	status, held := c.Settle(), map[string]string{}
	for code, url := range links {
		if slices.Contains(status.Shards[ring.SlotOf(link.Key("", code)).Shard(8)].Voters, survivor.Name) {
			held[code] = url
		}
	}
	for _, n := range c.Nodes[:3] {
		n.Kill()
	}
	fails(t, c.Run("backup", file, "--stale"), 1, "no running node has a copy", "--partial")
	if o := c.Run("backup", file, "--partial"); o.Code != 0 || !strings.Contains(o.Err, "left out: shard") || len(held) == 0 || !strings.Contains(o.Out, fmt.Sprint("Wrote ", len(held), " links")) {
		t.Fatalf("it holds %d links, and: %+v", len(held), o)
	}
	fresh := newCluster(t).Found("")
	fresh.Must("restore", file)
	must(t, redirects(fresh.Nodes[0], held))
}
