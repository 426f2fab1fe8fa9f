package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"hopring/client"
	"hopring/test/rig"
)

// store is three replicas that take writes.
type store struct {
	members []*rig.Process
	// write makes one new entry through a member.
	write  func(ctx context.Context, member int) error
	leader func() int
	// entry is the member that a writer uses.
	entry func(writer int) int
}

func (s store) pids() (pids []int) {
	for _, p := range s.members {
		pids = append(pids, p.PID())
	}
	return pids
}

func (b *bench) hopringStore() (store, *rig.Cluster) {
	c := rig.New(b, b.program).Found("a", "b", "c")
	var clients []*client.Client
	s := store{entry: func(writer int) int { return writer % len(c.Nodes) }}
	for _, n := range c.Nodes {
		s.members, clients = append(s.members, n.Process), append(clients, c.Client(n))
	}
	s.write = func(ctx context.Context, member int) error {
		_, _, err := clients[member].Create(ctx, client.CreateLink{LongURL: destination()})
		return err
	}
	// Every node leads some shards; this one leads the control group too.
	s.leader = func() int { return int(c.Settle().Control.Leader[1] - '1') }
	return s, c
}

func (b *bench) etcdStore() store {
	var peers, initial []string
	for i := range 3 {
		peers = append(peers, "http://"+rig.Loopback(rig.FreePort()))
		initial = append(initial, fmt.Sprintf("m%d=%s", i, peers[i]))
	}
	var s store
	var clients []*etcd.Client
	for i, peer := range peers {
		url := "http://" + rig.Loopback(rig.FreePort())
		s.members = append(s.members, rig.Start(b, nil, "etcd", "--name", fmt.Sprint("m", i), "--data-dir", b.TempDir(),
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", strings.Join(initial, ","),
			"--listen-client-urls", url, "--advertise-client-urls", url))
		b.listening(strings.TrimPrefix(url, "http://"), s.members[i])
		c, err := etcd.New(etcd.Config{Endpoints: []string{url}, Logger: zap.NewNop()})
		b.check(err)
		b.Cleanup(func() { _ = c.Close() })
		clients = append(clients, c)
	}
	value := strings.Repeat("v", 150)
	s.write = func(ctx context.Context, member int) error {
		_, err := clients[member].Put(ctx, fmt.Sprintf("%07x", rand.Uint32()>>4), value)
		return err
	}
	s.leader = func() (leader int) {
		rig.Eventually(b, "etcd has a leader", func() error {
			for i, c := range clients {
				ctx, cancel := context.WithTimeout(context.Background(), time.Second)
				status, err := c.Status(ctx, c.Endpoints()[0])
				if cancel(); err == nil && status.Leader == status.Header.MemberId {
					leader = i
					return nil
				}
			}
			return errors.New("none leads")
		})
		return leader
	}
	// etcd is at its best when all write to its leader.
	leader := s.leader()
	s.entry = func(int) int { return leader }
	return s
}
