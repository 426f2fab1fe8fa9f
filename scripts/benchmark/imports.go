package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"hopring/test/rig"
)

const manyLinks = 1_000_000

// shlinkFile writes an export of n links as Shlink's web client does.
func (b *bench) shlinkFile(n int) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "shlink.csv"))
	b.check(err)
	w := bufio.NewWriter(file)
	fmt.Fprintln(w, "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits")
	for i := range uint64(n) {
		code := fmt.Sprintf("%07x", uint64(lastDestination.Load())*0x9e3779b1%(1<<28))
		tags := map[bool]string{true: "launch"}[i%10 == 0]
		fmt.Fprintf(w, "2025-%02d-%02dT09:15:%02d+00:00,go.example.org,%s,https://go.example.org/%[4]s,%s,Article %d,%s,%d\n", 1+i*12/uint64(n), 1+i/3000%28, i%60, code, destination(), i, tags, i%3*i%100)
	}
	b.check(w.Flush())
	b.check(file.Close())
	return file.Name()
}

// command runs hopring, which must say something, and returns its seconds and its peak memory in MB.
func (b *bench) command(c *rig.Cluster, says string, args ...string) (took, peak float64) {
	command := exec.Command(b.program, args...)
	command.Env = c.Env(c.Nodes...)
	took = seconds(func() {
		if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), says) {
			b.Fatalf("%v: %v\n%.1000s", args, err, out)
		}
	})
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	return took, float64(usage.Maxrss) / 1024
}

func imports(b *bench) {
	load := func(c *rig.Cluster, n int) (file string, took, peak float64) {
		file = b.shlinkFile(n)
		took, peak = b.command(c, fmt.Sprint(n, " created"), "links", "import", file)
		return file, took, peak
	}
	var small float64
	b.scope(func() { _, _, small = load(rig.New(b, b.program).Found("a", "b", "c"), manyLinks/10) })
	c := rig.New(b, b.program).Found("a", "b", "c")
	file, took, peak := load(c, manyLinks)
	b.state("Import of a million rows into three nodes", "s", took, target{most: 60})
	b.compare("  the command's peak memory", "MB", peak, "a tenth of the rows", small, target{most: 1.5})
	took, _ = b.command(c, fmt.Sprint(manyLinks, " there already"), "links", "import", file, "--dry-run")
	b.state("  a dry run of the same file", "s", took, target{})
	took, _ = b.command(c, "Article 0", "links", "export", "--format", "csv")
	b.state("  their export as CSV", "s", took, target{})
}
