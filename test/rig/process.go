// Package rig runs real hopring processes on loopback, for the tests and the benchmark.
//
// Invariant: it signals only the processes that it started.
package rig

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

// T is the part of testing.TB that the rig needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// Patience is how long a condition gets. It only bounds a failure, so it suits the slowest machine.
const Patience = 90 * time.Second

// Eventually waits until check returns nil.
func Eventually(t T, what string, check func() error) {
	t.Helper()
	for end := time.Now().Add(Patience); ; time.Sleep(25 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(end) {
			t.Fatalf("gave up waiting until %s: %v", what, err)
		}
	}
}

// Process is a program that runs until it is stopped or the test ends.
type Process struct {
	*exec.Cmd
	logPath string
	done    chan struct{}
}

// Start runs a command with its output in a file.
func Start(t T, env []string, command ...string) *Process {
	t.Helper()
	p := &Process{Cmd: exec.Command(command[0], command[1:]...), logPath: filepath.Join(t.TempDir(), "log"), done: make(chan struct{})}
	log, err := os.Create(p.logPath)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer log.Close()
	p.Stdout, p.Stderr, p.Env, p.SysProcAttr = log, log, append(environment(), env...), attributes()
	if err := p.Start(); err != nil {
		t.Fatalf("start %s: %v", command[0], err)
	}
	go func() {
		_ = p.Wait() // ExitCode has the outcome.
		close(p.done)
	}()
	t.Cleanup(p.Kill)
	return p
}

// environment leaves out the user's own HOPRING_ variables.
func environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
}

// PID returns the process ID.
func (p *Process) PID() int { return p.Process.Pid }

// Log returns what the process has written.
func (p *Process) Log() string {
	log, _ := os.ReadFile(p.logPath)
	return string(log)
}

// Running reports whether the process has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(s syscall.Signal) { _ = p.Process.Signal(s) }

// Kill is kill -9.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop sends SIGTERM and returns the exit status.
func (p *Process) Stop(t T) int {
	t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.ExitCode(t)
}

// ExitCode waits for the process to end.
func (p *Process) ExitCode(t T) int {
	t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		t.Fatalf("%v has not ended:\n%s", p.Args, p.Log())
	}
	return p.ProcessState.ExitCode()
}

var lastPort atomic.Int64

// FreePort returns a port that is free for TCP and UDP. It is below the range
// that the system hands out, so it stays free while its node is down.
func FreePort() int {
	for {
		port := 12000 + (os.Getpid()*1009+int(lastPort.Add(1)))%18000
		if Free(port) {
			return port
		}
	}
}

// Free reports whether nothing on loopback uses a port.
func Free(port int) bool {
	tcp, err := net.Listen("tcp", Loopback(port))
	if err != nil {
		return false
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", Loopback(port))
	return err == nil && udp.Close() == nil
}

// Loopback returns the address of a port on this machine.
func Loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }
