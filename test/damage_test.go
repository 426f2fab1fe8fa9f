package test

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"hopring/internal/datadir"
	"hopring/internal/storage"
	"hopring/test/rig"
)

func TestADamagedFileNeverYieldsAWrongAnswer(t *testing.T) {
	c := newCluster(t, "--shards", "2").Found("")
	n, links := c.Nodes[0], map[string]string{}
	// Each start moves what was written before into a table, so the links end up in every kind of file.
	for round := range 3 {
		if round > 0 {
			n.Start().Await("writable")
		}
		api := admin(t, c, n)
		for code := range links {
			links[code] = fmt.Sprint("https://example.org/", round)
			api.expect(http.StatusOK, "PATCH /urls/"+code, object{"long_url": links[code]})
			break
		}
		maps.Copy(links, api.seed(60, 0))
		n.Stop(t)
	}

	whole, stopped := os.DirFS(n.Data), map[string]bool{}
	must(t, fs.WalkDir(whole, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := fs.ReadFile(whole, name)
		content = []byte(strings.TrimRight(string(content), "\x00"))
		for _, percent := range []int{3, 50, 97} {
			if len(content) == 0 {
				break
			}
			// Padding is no target.
			at := len(content) * percent / 100
			for content[at] == 0 {
				at++
			}
			n.Data = t.TempDir()
			must(t, os.CopyFS(n.Data, whole))
			file, err := os.OpenFile(filepath.Join(n.Data, name), os.O_WRONLY, 0)
			must(t, err)
			_, err = file.WriteAt([]byte{content[at] ^ 0x14}, int64(at))
			must(t, errors.Join(err, file.Close()))

			if n.Start(); !servesOrStops(t, n, links) {
				stopped[filepath.Ext(name)] = true
				if n.ExitCode(t) != 1 || !strings.Contains(n.Log(), "damaged") || rig.Crashed(n.Log()) {
					t.Errorf("with %s damaged at byte %d:\n%s", name, at, n.Log())
				}
			}
			if n.Kill(); t.Failed() {
				t.Fatalf("that was with %s damaged at byte %d of %d", name, at, len(content))
			}
		}
		return nil
	}))
	for _, name := range []string{datadir.State, datadir.ShardLog, datadir.ControlLog} {
		n.Data = t.TempDir()
		must(t, errors.Join(os.CopyFS(n.Data, whole), os.RemoveAll(filepath.Join(n.Data, name))))
		exits(t, n.Start(), name+" is missing")
	}
	if !stopped[".sst"] || !stopped[".log"] {
		t.Errorf("damage was noticed only in %v", stopped)
	}
}

// servesOrStops reports whether a node answered for every link, which it must do rightly, rather than stop.
func servesOrStops(t *testing.T, n *rig.Node, links map[string]string) bool {
	for code, want := range links {
		rig.Eventually(t, "the node answers or stops", func() error {
			switch a := visit(n, code); {
			case a.Status != 0 && a.Status != http.StatusServiceUnavailable:
				if a.Location() != want {
					t.Errorf("/%s leads to %s: %v", code, want, a)
				}
			case n.Running():
				return errors.New(a.String())
			}
			return nil
		})
		if t.Failed() || !n.Running() {
			break
		}
	}
	return n.Running()
}

func TestVerifyFindsAReplicaThatDiffers(t *testing.T) {
	c := newCluster(t, "--shards", "2").Found("a", "b", "c")
	c.Must("settings", "set", "signup", "open")
	c.Must("settings", "set", "purge_after", "1d")
	w := startWriters(t, c, c.Nodes...)
	w.await(200)
	says(t, c.Must("verify"), "All replicas are equal")
	w.stop()

	odd := c.Nodes[2]
	odd.Stop(t)
	fails(t, c.Run("verify"), 1, "not every replica")
	db, err := storage.Open(filepath.Join(odd.Data, datadir.State), storage.Env{Log: slog.Default()}, &pebble.Options{})
	must(t, err)
	// A row of shard 1 that no rule reads.
	must(t, errors.Join(db.Set([]byte{0, 1, '?'}, nil, pebble.Sync), db.Close()))
	odd.Start()
	c.Settle()
	fails(t, c.Run("verify"), 1, "the replicas of shard 1 differ")

	// The remedy that it names.
	odd.Kill()
	odd.Data = t.TempDir()
	odd.Start()
	settleWith(t, c, 3)
	says(t, c.Must("verify", "--json"), `"equal": true`)
}
