package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/valyala/fasthttp"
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

// visitAll follows each link some times, through every node, each time as another visitor.
func (b *bench) visitAll(c *rig.Cluster, links []pair, times int) {
	const workers = 32
	var visitors errgroup.Group
	web := &fasthttp.Client{}
	defer web.CloseIdleConnections()
	for worker := range workers {
		visitors.Go(func() error {
			var req fasthttp.Request
			var resp fasthttp.Response
			req.Header.SetUserAgent("Mozilla/5.0 (X11; Linux x86_64; rv:142.0) Gecko/20100101 Firefox/142.0")
			req.Header.SetReferer("https://news.example.org/today")
			for i := worker; i < times*len(links); i += workers {
				req.SetRequestURI(c.Nodes[i%len(c.Nodes)].URL() + "/" + links[i%len(links)].code)
				req.Header.Set("X-Forwarded-For", fmt.Sprintf("198.18.%d.%d", i>>8&255, i&255))
				if err := web.Do(&req, &resp); err != nil || resp.StatusCode() != fasthttp.StatusFound {
					return fmt.Errorf("a visit got %d, %w", resp.StatusCode(), err)
				}
			}
			return nil
		})
	}
	b.check(visitors.Wait())
}
