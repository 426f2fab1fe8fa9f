package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"hopring/client"
	"hopring/test/rig"
)

// The server gets one core and wrk the other.
var onServerCore, onClientCore = []string{"taskset", "-c", "0"}, []string{"taskset", "-c", "1"}

// server is something that redirects.
type server struct {
	address string
	// host, if not empty, is the Host header.
	host string
	pids []int
	// flush, if set, returns once the work that the requests left behind is done.
	flush func()
}

func (b *bench) write(name, content string) string {
	path := filepath.Join(b.TempDir(), name)
	b.check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (b *bench) listening(address string, p *rig.Process) server {
	rig.Eventually(b, address+" listens", func() error {
		if !p.Running() {
			b.Fatalf("%v: %s", p.Args, p.Log())
		}
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return server{address: address, pids: []int{p.PID()}}
}

func table(links []pair, format string) string {
	var text strings.Builder
	for _, l := range links {
		fmt.Fprintf(&text, format, l.code, l.url)
	}
	return text.String()
}

func (b *bench) ceiling(links []pair) server {
	address := rig.Loopback(rig.FreePort())
	return b.listening(address, rig.Start(b, nil, append(onServerCore, os.Args[0], "ceiling", address, b.write("links", table(links, "/%s %s\n")))...))
}

// serveCeiling is the least that a redirect can cost on fasthttp.
func serveCeiling(address, path string) {
	file, err := os.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	links := map[string]string{}
	for lines := bufio.NewScanner(file); lines.Scan(); {
		code, url, _ := strings.Cut(lines.Text(), " ")
		links[code] = url
	}
	bare := fasthttp.Server{NoDefaultServerHeader: true, NoDefaultContentType: true, Handler: func(ctx *fasthttp.RequestCtx) {
		if url, found := links[string(ctx.Path())]; found {
			ctx.Response.Header.Set("Location", url)
			ctx.SetStatusCode(fasthttp.StatusFound)
		} else {
			ctx.SetStatusCode(fasthttp.StatusNotFound)
		}
	}}
	log.Fatal(bare.ListenAndServe(address))
}

func (b *bench) nginx(links []pair) server {
	address, dir := rig.Loopback(rig.FreePort()), b.TempDir()
	config := b.write("nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid %[1]s/pid; events {}
http {
  access_log %[1]s/access.log;
  client_body_temp_path %[1]s; proxy_temp_path %[1]s; fastcgi_temp_path %[1]s; uwsgi_temp_path %[1]s; scgi_temp_path %[1]s;
  keepalive_requests 1000000000;
  map_hash_max_size 524288; map_hash_bucket_size 128;
  map $uri $target { %[2]s }
  server { listen %[3]s; if ($target) { return 302 $target; } return 404; }
}`, dir, table(links, "/%s \"%s\";\n"), address))
	return b.listening(address, rig.Start(b, nil, append(onServerCore, "nginx", "-e", "stderr", "-c", config)...))
}

// hopring is a cluster as visitors to one of its nodes use it. All its nodes' CPU counts.
func (b *bench) hopring(c *rig.Cluster, entry *rig.Node) server {
	s := server{address: entry.HTTP}
	for _, n := range c.Nodes {
		s.pids = append(s.pids, n.PID())
	}
	node, ctx := c.Client(entry), context.Background()
	s.flush = func() {
		// A click on a link of its own goes out with the round's last ones.
		marker := b.seed(c, 1, nil)[0]
		_, _, err := node.Visit(ctx, "/"+marker.code)
		b.check(err)
		for clicks := uint64(0); clicks == 0; time.Sleep(250 * time.Millisecond) {
			link, err := node.Get(ctx, client.Ref{Code: marker.code})
			b.check(err)
			clicks = link.Clicks
		}
	}
	return s
}
