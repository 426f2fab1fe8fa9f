package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"hopring/client"
	"hopring/internal/auth"
	"hopring/internal/datadir"
	"hopring/node"
)

const (
	maxDevNodes = 9
	// devPeerOffset is how far a node's peer port is above its HTTP port.
	devPeerOffset = 100
)

type devCluster struct {
	nodes, port int
	data        string
	secret, key string
}

func devCommand() *cobra.Command {
	var d devCluster
	command := &cobra.Command{
		Use: "dev", Short: "Run a real cluster on this machine, to try it out", Args: cobra.NoArgs,
		Long: "Run a real cluster on loopback, one process a node, each in a zone of its own. It keeps its data.\n" +
			"Kill any node and the others go on; stop this command and start it again to bring the node back.",
		RunE: action(func(ctx context.Context, _ []string) error {
			if d.nodes < 1 || d.nodes > maxDevNodes {
				return usagef("--nodes must be from 1 to %d", maxDevNodes)
			}
			if most := 65535 - devPeerOffset - maxDevNodes; d.port < 1 || d.port > most {
				return usagef("--port must be from 1 to %d", most)
			}
			return d.run(ctx)
		}),
	}
	command.Flags().IntVar(&d.nodes, "nodes", 3, "how many nodes")
	command.Flags().StringVar(&d.data, "data", "hopring-dev", "the folder for all of them")
	command.Flags().IntVar(&d.port, "port", 8080, "the first node's HTTP port; the others follow it, and peer ports are 100 above")
	return command
}

func (d *devCluster) address(i, offset int) string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(d.port+offset+i))
}

func (d *devCluster) run(ctx context.Context) error {
	if err := d.prepare(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	exits, pids := make(chan string), []int{}
	running := 0
	defer func() {
		for stop(); running > 0; running-- {
			<-exits
		}
	}()
	for i := range d.nodes {
		process, err := d.start(ctx, i)
		if err != nil {
			return err
		}
		running++
		pids = append(pids, process.Process.Pid)
		go func() { _ = process.Wait(); exits <- fmt.Sprintf("n%d has stopped (%v)", i+1, process.ProcessState) }()
	}

	for announced := false; running > 0; {
		var poll <-chan time.Time
		if !announced {
			poll = time.After(50 * time.Millisecond)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-poll:
			if announced = d.ready(ctx); announced {
				d.announce(pids)
			}
		case exit := <-exits:
			if running--; !announced {
				return fmt.Errorf("%s; if it was removed or damaged, delete its folder in %s and it joins afresh", exit, d.data)
			}
			say("%v; %d still running", exit, running)
		}
	}
	return errors.New("every node has stopped")
}

// prepare checks the ports and the folder, and reads or makes the credentials.
func (d *devCluster) prepare() (err error) {
	for i := range 2 * d.nodes {
		listener, err := node.Listen("--port", d.address(i/2, i%2*devPeerOffset))
		if err != nil {
			return err
		}
		_ = listener.Close()
	}
	if _, err := os.Stat(filepath.Join(d.data, fmt.Sprint("n", d.nodes+1))); err == nil {
		return fmt.Errorf("%s holds a cluster of more than %d nodes; raise --nodes, or choose another --data", d.data, d.nodes)
	}
	if err := os.MkdirAll(d.data, 0o700); err != nil {
		return err
	}
	if d.secret, err = d.credential(datadir.Secret, "HOPRING_SECRET", auth.NewSecret); err != nil {
		return err
	}
	d.key, err = d.credential(datadir.AdminKey, "HOPRING_ADMIN_KEY", auth.NewKey)
	return err
}

// credential returns what a file holds, after filling it from a variable or afresh if it is new.
func (d *devCluster) credential(name, variable string, fresh func() string) (string, error) {
	path := filepath.Join(d.data, name)
	if stored, err := os.ReadFile(path); !errors.Is(err, os.ErrNotExist) {
		return strings.TrimSpace(string(stored)), err
	}
	value := os.Getenv(variable)
	if value == "" {
		value = fresh()
	}
	value, err := auth.ParseSecret(value)
	if err != nil {
		return "", usagef("%s %w", variable, err)
	}
	return value, os.WriteFile(path, []byte(value+"\n"), 0o600)
}

func (d *devCluster) start(ctx context.Context, i int) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var peers []string
	for j := range d.nodes {
		peers = append(peers, d.address(j, devPeerOffset))
	}
	name := fmt.Sprint("n", i+1)
	process := exec.CommandContext(ctx, program, "serve", "--data", filepath.Join(d.data, name), "--name", name, "--zone", string(rune('a'+i%3)),
		"--listen", d.address(i, 0), "--peer", peers[i], "--advertise", peers[i], "--join", strings.Join(peers, ","), "--expect", strconv.Itoa(d.nodes),
		"--drain", "0", "--log-level", "warn")
	process.Env = append(os.Environ(), "HOPRING_SECRET="+d.secret, "HOPRING_ADMIN_KEY="+d.key)
	process.Stderr = os.Stderr
	process.SysProcAttr = childAttributes()
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	return process, process.Start()
}

func (d *devCluster) ready(ctx context.Context) bool {
	for i := range d.nodes {
		c, err := client.New([]string{"http://" + d.address(i, 0)}, "")
		if err != nil {
			return false
		}
		ready, _, _ := c.Visit(ctx, "/-/ready")
		writable, _, _ := c.Visit(ctx, "/-/writable")
		if c.Close(); ready != http.StatusOK || writable != http.StatusOK {
			return false
		}
	}
	return true
}

func (d *devCluster) announce(pids []int) {
	fmt.Printf("Hopring is running, with its data in %s. Ctrl-C stops it.\n\n", d.data)
	var urls []string
	for i, pid := range pids {
		urls = append(urls, "http://"+d.address(i, 0))
		fmt.Printf("  n%d  %s  process %d\n", i+1, urls[i], pid)
	}
	fmt.Printf("\nAdmin key: %s\n\nConsole: %s/-/console (choose \"API key\" and paste the admin key)\n\nMake a link:\n\n  curl %[2]s/api/v1/urls -H 'Authorization: Bearer %[1]s' -d '{\"long_url\": \"https://example.com\"}'\n\n", d.key, urls[0])
	fmt.Printf("For the other commands:\n\n  export HOPRING_URL=%s HOPRING_KEY=%s\n\n", strings.Join(urls, ","), d.key)
}
