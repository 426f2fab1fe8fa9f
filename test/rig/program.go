package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// What a test tells itself when it runs again in namespaces of its own.
const (
	programVariable = "HOPRING_TEST_PROGRAM"
	insideVariable  = "HOPRING_TEST_INSIDE"
)

// Program is the hopring program that Main has built.
var Program = os.Getenv(programVariable)

var buildFlags, sources []string

// Main builds the program, with flags for go build, and runs a package's tests.
func Main(m *testing.M, flags ...string) {
	if Program != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "hopring-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	Program = filepath.Join(dir, "hopring")
	build := exec.Command("go", append(append([]string{"build", "-o", Program}, append(buildFlags, flags...)...), "hopring/cmd/cluster")...)
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	_ = filepath.WalkDir(goSays("list", "-m", "-f", "{{.Dir}}"), func(path string, entry os.DirEntry, _ error) error {
		if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), "hopring-")) {
			return filepath.SkipDir
		}
		sources = append(sources, path)
		return nil
	})
	m.Run()
}

func goSays(args ...string) string {
	out, err := exec.Command("go", args...).Output()
	if err != nil {
		panic(err)
	}
	return strings.TrimSpace(string(out))
}

// NewInTest returns a cluster with no nodes, whose logs are shown if the test fails.
func NewInTest(t *testing.T, flags ...string) *Cluster {
	// go test caches a result until a file that the test opened changes, and it cannot see the build open them.
	for _, path := range sources {
		_, _ = os.Stat(path)
	}
	c := New(t, Program, append([]string{"--drain", "0"}, flags...)...)
	t.TempDir() // Its removal is registered now, so it runs after the cleanup below.
	t.Cleanup(func() {
		for _, n := range c.Nodes {
			if n.Process == nil {
				continue
			}
			if log := n.Log(); Crashed(log) || t.Failed() {
				t.Errorf("%s logged:\n%s", n.Name, log)
			}
		}
	})
	return c
}

// Crashed reports whether a node's log shows a fault in the program.
func Crashed(log string) bool {
	return strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") || strings.Contains(log, "fatal error")
}

// CanIsolate returns what keeps Isolated from working here, if anything does.
func CanIsolate() error {
	for _, name := range []string{"unshare", "nsenter", "ip", "nft", "vde_switch", "wirefilter"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("a network of the test's own needs %s", name)
		}
	}
	if exec.Command("unshare", "--net", "--mount", "true").Run() != nil {
		return fmt.Errorf("a network of the test's own needs root")
	}
	return nil
}

// Inside reports whether this process is one that Isolated started.
func Inside() bool { return os.Getenv(insideVariable) != "" }

// Isolated runs the test again with mounts of its own and a network with no way out, and reports whether this is that run.
func Isolated(t *testing.T) bool {
	if Inside() {
		return true
	}
	if err := CanIsolate(); err != nil {
		t.Skip(err)
	}
	for _, path := range sources {
		_, _ = os.Stat(path)
	}
	args := []string{"--net", "--mount", os.Args[0], "-test.v", "-test.run=^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"}
	for _, arg := range os.Args[1:] {
		if !strings.HasPrefix(arg, "-test.") {
			args = append(args, arg)
		}
	}
	again := exec.Command("unshare", args...)
	again.Env, again.SysProcAttr = append(os.Environ(), insideVariable+"=1", programVariable+"="+Program), attributes()
	out, err := again.CombinedOutput()
	// Marked, so that go test does not take the inner run's lines for its own.
	if t.Log("\n| " + strings.ReplaceAll(string(out), "\n", "\n| ")); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatal("it failed:", err)
	}
	return false
}
