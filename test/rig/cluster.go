package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"hopring/client"
	"hopring/internal/auth"
)

// Cluster is some nodes that share a secret.
type Cluster struct {
	T           T
	Program     string
	Secret, Key string
	Nodes       []*Node
	// Flags go to every node.
	Flags []string
}

// Node is one node, running or not. Its fields apply from its next start.
type Node struct {
	*Process
	cluster *Cluster

	Name, Zone, Data string
	HTTP, Peer       string
	Flags, Env       []string
	// Prefix is a command that runs the node, such as taskset.
	Prefix []string
}

// New returns a cluster with no nodes.
func New(t T, program string, flags ...string) *Cluster {
	return &Cluster{T: t, Program: program, Secret: auth.NewSecret(), Key: auth.NewKey(), Flags: flags}
}

// Add returns a new node that is not running. zone may be empty.
func (c *Cluster) Add(zone string, flags ...string) *Node {
	n := &Node{
		cluster: c, Name: fmt.Sprint("n", len(c.Nodes)+1), Zone: zone, Data: c.T.TempDir(),
		HTTP: Loopback(FreePort()), Peer: Loopback(FreePort()), Flags: flags,
	}
	c.Nodes = append(c.Nodes, n)
	return n
}

// Expect tells the nodes so far to found the cluster together.
func (c *Cluster) Expect() {
	var peers []string
	for _, n := range c.Nodes {
		peers = append(peers, n.Peer)
	}
	for _, n := range c.Nodes {
		n.Flags = []string{"--join", strings.Join(peers, ","), "--expect", strconv.Itoa(len(c.Nodes))}
	}
}

// Found starts a node in each zone that is given, with any added before, and waits for them to settle.
func (c *Cluster) Found(zones ...string) *Cluster {
	c.T.Helper()
	for _, zone := range zones {
		c.Add(zone)
	}
	if len(c.Nodes) > 1 {
		c.Expect()
	}
	for _, n := range c.Nodes {
		n.Start()
	}
	c.Settle()
	return c
}

// Join starts a new node on an empty folder.
func (c *Cluster) Join(zone string, flags ...string) *Node {
	return c.Add(zone, append(flags, "--join", c.Running()[0].Peer)...).Start()
}

// Running returns the nodes whose processes have not ended.
func (c *Cluster) Running() []*Node {
	return slices.DeleteFunc(slices.Clone(c.Nodes), func(n *Node) bool { return n.Process == nil || !n.Running() })
}

// Named returns the latest node with a name.
func (c *Cluster) Named(name string) *Node {
	c.T.Helper()
	for _, n := range slices.Backward(c.Nodes) {
		if n.Name == name {
			return n
		}
	}
	c.T.Fatalf("no node is named %q", name)
	return nil
}

// Settle waits until the running nodes are ready and say that the cluster is settled.
func (c *Cluster) Settle() (status *client.Status) {
	c.T.Helper()
	Eventually(c.T, "the cluster has settled", func() (err error) {
		for _, n := range c.Running() {
			if err := n.Probe("ready"); err != nil {
				return err
			}
			if status, err = n.Status(); err != nil {
				return err
			}
			if !status.Settled {
				return fmt.Errorf("%s says %+v", n.Name, *status)
			}
		}
		if status == nil {
			c.T.Fatalf("no node is running:\n%s", c.Nodes[0].Log())
		}
		return nil
	})
	return status
}

// Client returns a client that tries the given nodes in turn.
func (c *Cluster) Client(nodes ...*Node) *client.Client {
	cl, err := client.New(URLs(nodes), c.Key)
	if err != nil {
		c.T.Fatalf("%v", err)
	}
	return cl
}

// URLs returns the nodes' URLs.
func URLs(nodes []*Node) (urls []string) {
	for _, n := range nodes {
		urls = append(urls, n.URL())
	}
	return urls
}

// Env is what points a command at the given nodes.
func (c *Cluster) Env(nodes ...*Node) []string {
	return []string{"HOPRING_KEY=" + c.Key, "HOPRING_URL=" + strings.Join(URLs(nodes), ",")}
}

// Output is what a command came to.
type Output struct {
	Code     int
	Out, Err string
}

// Run runs a hopring command against the running nodes.
func (c *Cluster) Run(args ...string) Output { return c.RunWith(c.Env(c.Running()...), "", args...) }

// RunWith runs a hopring command with its own variables and standard input.
func (c *Cluster) RunWith(env []string, input string, args ...string) Output {
	c.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 4*Patience)
	defer cancel()
	var out, errOut bytes.Buffer
	command := exec.CommandContext(ctx, c.Program, args...)
	command.Env, command.SysProcAttr = append(environment(), env...), attributes()
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &out, &errOut
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		c.T.Fatalf("%v: %v", args, err)
	}
	return Output{command.ProcessState.ExitCode(), out.String(), errOut.String()}
}

// Must is Run for a command that has to succeed. It returns the standard output.
func (c *Cluster) Must(args ...string) string {
	c.T.Helper()
	o := c.Run(args...)
	if o.Code != 0 {
		c.T.Fatalf("hopring %v: %+v", args, o)
	}
	return o.Out
}

// Start runs the node.
func (n *Node) Start() *Node {
	c := n.cluster
	c.T.Helper()
	command := slices.Concat(n.Prefix,
		[]string{c.Program, "serve", "--data", n.Data, "--name", n.Name, "--zone", n.Zone, "--listen", n.HTTP, "--peer", n.Peer}, c.Flags, n.Flags)
	n.Process = Start(c.T, append([]string{"HOPRING_SECRET=" + c.Secret, "HOPRING_ADMIN_KEY=" + c.Key}, n.Env...), command...)
	return n
}

// URL returns where the node serves HTTP.
func (n *Node) URL() string { return "http://" + n.HTTP }

// Status returns the cluster as this node sees it.
func (n *Node) Status() (*client.Status, error) {
	c := n.cluster.Client(n)
	defer c.Close()
	return c.Status(context.Background())
}

// Probe returns nil if one of the node's probes answers 200.
func (n *Node) Probe(name string) error {
	c := n.cluster.Client(n)
	defer c.Close()
	status, _, err := c.Visit(context.Background(), "/-/"+name)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("%s answers %d to /-/%s; its log:\n%s", n.Name, status, name, n.Log())
	}
	return err
}

// Await waits until one of the node's probes answers 200.
func (n *Node) Await(probe string) *Node {
	n.cluster.T.Helper()
	Eventually(n.cluster.T, n.Name+" is "+probe, func() error {
		if !n.Running() {
			n.cluster.T.Fatalf("%s has stopped:\n%s", n.Name, n.Log())
		}
		return n.Probe(probe)
	})
	return n
}

// AwaitLog waits until the node has logged some text.
func (n *Node) AwaitLog(text string) {
	n.cluster.T.Helper()
	Eventually(n.cluster.T, fmt.Sprintf("%s logs %q", n.Name, text), func() error {
		if log := n.Log(); !strings.Contains(log, text) {
			return errors.New(log)
		}
		return nil
	})
}
