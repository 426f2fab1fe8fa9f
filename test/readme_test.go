package test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"hopring/test/rig"
)

// The lines go to a shell as they stand, but that the program and the data go to a folder of the test's own.
func TestTheREADMEsCommands(t *testing.T) {
	newCluster(t)
	dir, port := t.TempDir(), devPort()
	var lines []string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)\n```").FindAllStringSubmatch(read(t, "../README.md"), -1) {
		lines = append(lines, strings.Split(block[1], "\n")...)
	}
	own := strings.NewReplacer("-o hopring", "-o "+dir+"/hopring", "./hopring ", dir+"/hopring ")
	shell := func(line string) *exec.Cmd {
		command := exec.Command("sh", "-c", own.Replace(line))
		command.Dir, command.Env = "..", append(os.Environ(), "HOPRING_DATA="+dir+"/data", "HOPRING_PORT="+strconv.Itoa(port))
		return command
	}

	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	dev := shell(lines[0])
	dev.Stdout, dev.Stderr, dev.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	must(t, dev.Start())
	defer func() {
		// As Ctrl-C does.
		must(t, syscall.Kill(-dev.Process.Pid, syscall.SIGINT))
		_ = dev.Wait()
		rig.Eventually(t, "its nodes have stopped", func() error {
			if !devPortsFree(port) {
				return errors.New(read(t, log.Name()))
			}
			return nil
		})
	}()
	var printed []string
	rig.Eventually(t, lines[0]+" is up", func() error {
		if printed = regexp.MustCompile(`export .*`).FindStringSubmatch(read(t, log.Name())); printed == nil {
			return errors.New(read(t, log.Name()))
		}
		return nil
	})

	said := ""
	for _, line := range lines[1:] {
		if strings.HasPrefix(line, "go test") {
			continue // It is running.
		}
		out, err := shell(printed[0] + "\n" + line).CombinedOutput()
		if said += string(out); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	last := &rig.Node{Name: "n3", HTTP: rig.Loopback(port + 2)}
	if a := visit(last, "launch"); a.Status != http.StatusFound || !strings.Contains(said, "any 1 node") || !strings.Contains(said, "0 wrong answers") {
		t.Errorf("the link answers %v, after:\n%s", a, said)
	}
}
