package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"hopring/client"
	"hopring/internal/wire"
	"hopring/test/rig"
)

var lastDestination atomic.Int64

// destination returns a new URL of 100 bytes.
func destination() string {
	n := uint64(lastDestination.Add(1))
	return fmt.Sprintf("https://www.example.com/articles/%016x/%09d?utm_source=newsletter&utm_medium=email&a", n*0x9e3779b97f4a7c15, n)
}

type pair struct{ code, url string }

// seed makes n links with plain requests, in batches, each changed by shape unless that is nil.
func (b *bench) seed(c *rig.Cluster, n int, shape func(*client.CreateLink)) []pair {
	links := make([]pair, n)
	var batches errgroup.Group
	batches.SetLimit(6)
	for first := 0; first < n; first += wire.MaxBatch {
		batches.Go(func() error {
			requests := make([]client.CreateLink, min(wire.MaxBatch, n-first))
			for i := range requests {
				if requests[i].LongURL = destination(); shape != nil {
					shape(&requests[i])
				}
			}
			node := c.Client(c.Nodes[first/wire.MaxBatch%len(c.Nodes)])
			defer node.Close()
			items, err := node.CreateBatch(context.Background(), requests)
			for i, item := range items {
				if item.Error != nil {
					return item.Error
				}
				links[first+i] = pair{item.Link.ShortCode, item.Link.LongURL}
			}
			return err
		})
	}
	b.check(batches.Wait())
	return links
}
