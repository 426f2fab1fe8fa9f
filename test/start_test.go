package test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"hopring/internal/auth"
	"hopring/internal/wire"
	"hopring/test/rig"
)

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return strings.TrimSpace(string(content))
}

func TestFormsOnlyWhenAllHaveMet(t *testing.T) {
	c := newCluster(t)
	c.Key = ""
	first, second, third := c.Add("a"), c.Add("b"), c.Add("c")
	c.Expect()
	third.Start()
	first.Start().AwaitLog(second.Peer)
	must(t, first.Probe("healthy"))
	if a := visit(first, "abc"); a.Status != http.StatusServiceUnavailable || first.Probe("ready") == nil {
		t.Errorf("before the cluster has formed: %v", a)
	}
	second.Start().Await("ready")
	c.Key = read(t, first.Data, "admin.key")
	if status := c.Settle(); len(status.Nodes) != 3 || status.Tolerates != (wire.Tolerates{Nodes: 1, Zones: 1}) || read(t, third.Data, "admin.key") != c.Key {
		t.Errorf("%+v", status)
	}
}

func TestFoundersFindEachOtherThroughOne(t *testing.T) {
	c := newCluster(t)
	hub := c.Add("")
	c.Add("")
	c.Add("")
	for _, n := range slices.Backward(c.Nodes) {
		n.Flags = []string{"--join", strings.Replace(hub.Peer, "127.0.0.1", "localhost", 1), "--expect", "3"}
		n.Start()
	}
	if status := c.Settle(); len(status.Control.Voters) != 3 {
		t.Errorf("%+v", status)
	}
}

func TestFirstNodeMakesItsCredentials(t *testing.T) {
	c := newCluster(t)
	c.Secret, c.Key = "", ""
	n := c.Add("").Start().Await("ready")
	c.Key = read(t, n.Data, "admin.key")
	n.AwaitLog(filepath.Join(n.Data, "admin.key"))
	exits(t, c.Join(""), "HOPRING_SECRET")
	c.Join("", "--secret-file", filepath.Join(n.Data, "secret")).Await("ready")
	if info, err := os.Stat(filepath.Join(n.Data, "secret")); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(n.Log(), c.Key) {
		t.Errorf("the credentials are exposed: %v, %v", info, err)
	}
}

func TestStrangersGetNothing(t *testing.T) {
	c := newCluster(t).Found("", "", "")
	links := admin(t, c, c.Nodes[0]).seed(5, 0)

	wrong := c.Add("", "--join", c.Nodes[0].Peer)
	wrong.Env = []string{"HOPRING_SECRET=" + auth.NewSecret()}
	exits(t, wrong.Start(), "different secret", c.Nodes[0].Peer)
	c.Nodes[0].AwaitLog("different secret")

	other := newCluster(t)
	other.Secret = c.Secret
	foreigner := other.Found("").Nodes[0]
	own := admin(t, other, foreigner).seed(1, 0)
	foreigner.Stop(t)
	foreigner.Flags = []string{"--join", c.Nodes[0].Peer}
	exits(t, foreigner.Start(), "another cluster", "empty folder")
	foreigner.Flags = nil
	must(t, redirects(foreigner.Start().Await("ready"), own))
	for code := range links {
		awaitStatus(t, foreigner, code, http.StatusNotFound)
	}

	// A member that is given the wrong secret is cut off, and keeps what it has.
	member := c.Nodes[2]
	if status := c.Settle(); len(status.Nodes) != 3 {
		t.Errorf("%+v", status)
	}
	member.Stop(t)
	member.Env = wrong.Env
	member.Start().AwaitLog("different secret")
	for code := range admin(t, c, c.Nodes[0]).seed(1, 0) {
		if a := visit(member, code); a.Status != http.StatusServiceUnavailable {
			t.Errorf("got %v, want 503", a)
		}
	}
	must(t, redirects(member, links))
}

func TestBadStartsNameTheCause(t *testing.T) {
	c, n, api := single(t)
	links := api.seed(3, 0)
	for says, flags := range map[string][]string{
		"unknown flag": {"--frob"}, "power of two": {"--shards", "6"}, "needs --join": {"--expect", "3"}, "HOST:PORT": {"--listen", "8080"},
		"go together": {"--tls-cert", "x"}, "--name": {"--name", "a b"}, "--advertise": {"--advertise", "0.0.0.0:1"}, "--join takes": {"--join", "http://a:1"},
	} {
		fails(t, c.Run(append([]string{"serve", "--data", t.TempDir()}, flags...)...), 2, says)
	}
	fails(t, c.RunWith([]string{"HOPRING_SECRET=short"}, "", "serve", "--data", t.TempDir()), 2, "HOPRING_SECRET", "32")
	fails(t, c.RunWith([]string{"HOPRING_SHARDS=many"}, "", "serve", "--data", t.TempDir()), 2, "HOPRING_SHARDS")

	clash := c.Add("")
	clash.HTTP = n.HTTP
	exits(t, clash.Start(), "already in use", "--listen")
	clash = c.Add("")
	clash.Peer = n.Peer
	exits(t, clash.Start(), "already in use", "--peer")
	clash = c.Add("")
	clash.Data = n.Data
	exits(t, clash.Start(), "locked by another running node")

	n.Stop(t)
	path := filepath.Join(n.Data, "node.json")
	identity := read(t, path)
	newer := regexp.MustCompile(`"format":\s*1`).ReplaceAllString(identity, `"format": 99, "novelty": 1`)
	must(t, os.WriteFile(path, []byte(newer), 0o600))
	exits(t, n.Start(), "format 99", "newer version")
	if read(t, path) != newer {
		t.Error("the newer folder was changed")
	}
	must(t, os.WriteFile(path, []byte(identity), 0o600))
	must(t, redirects(n.Start().Await("ready"), links))
}

var devPorts atomic.Int64

// devPort returns a --port for dev, above the ports that the rig gives to other tests.
func devPort() int {
	for {
		if port := 30000 + (os.Getpid()+int(devPorts.Add(1)))%10*200 + os.Getpid()%90; devPortsFree(port) {
			return port
		}
	}
}

func devPortsFree(port int) bool {
	return !slices.ContainsFunc([]int{0, 1, 2, 100, 101, 102}, func(offset int) bool { return !rig.Free(port + offset) })
}

func TestDev(t *testing.T) {
	c, data := newCluster(t), t.TempDir()
	port := devPort()
	start := func() (*rig.Process, [][]string) {
		dev := rig.Start(t, nil, rig.Program, "dev", "--data", data, "--port", strconv.Itoa(port))
		rig.Eventually(t, "dev is up", func() error {
			if log := dev.Log(); !strings.Contains(log, "export HOPRING_URL") {
				return errors.New(log)
			}
			return nil
		})
		return dev, regexp.MustCompile(`http://(\S+)  process (\d+)`).FindAllStringSubmatch(dev.Log(), -1)
	}
	dev, printed := start()
	var nodes []*rig.Node
	for i, match := range printed {
		nodes = append(nodes, &rig.Node{Name: fmt.Sprint("n", i+1), HTTP: match[1]})
	}
	curl := regexp.MustCompile(`curl (\S+) -H 'Authorization: (.*)' -d '(.*)'`).FindStringSubmatch(dev.Log())
	l := decode[wire.Link](t, send(http.MethodPost, curl[1], curl[3], "Authorization", curl[2], "Content-Type", "application/x-www-form-urlencoded").Body)
	links := map[string]string{l.ShortCode: "https://example.com"}
	fails(t, c.RunWith(nil, "", "dev", "--data", t.TempDir(), "--port", strconv.Itoa(port)), 1, "already in use", "--port")

	pid, _ := strconv.Atoi(printed[0][2])
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	caller{t, nodes[1], strings.TrimPrefix(curl[2], "Bearer ")}.seed(20, 0)
	must(t, redirects(nodes[2], links))
	if code := dev.Stop(t); code != 0 {
		t.Fatalf("dev exited with %d:\n%s", code, dev.Log())
	}
	dev, _ = start()
	for _, n := range nodes {
		must(t, redirects(n, links))
	}
	dev.Stop(t)
}
