package main

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"hopring/api"
	"hopring/internal/clicklog"
	"hopring/internal/route"
	"hopring/internal/visitor"
	"hopring/node"
	"hopring/ring"
)

const defaultPeerPort = "7946"

type serveOptions struct {
	node.Config
	listen, secretFile  string
	tlsCert, tlsKey     string
	countries, clickLog string
	connections         int
	logLevel, logFormat string
	minFreeMB           uint32
	drain               time.Duration
}

func serveCommand() *cobra.Command {
	var o serveOptions
	command := &cobra.Command{
		Use: "serve", Short: "Run one node", Args: cobra.NoArgs,
		Long: `Run one node. With no --join and an empty folder, it starts a cluster of one.

HOPRING_SECRET is the secret that the nodes share; a first node without one makes DIR/secret.
HOPRING_ADMIN_KEY is the first admin's API key, read when the cluster is made; without it, DIR/admin.key is made.`,
		Example: `  hopring serve --data /var/lib/hopring
  hopring serve --data /var/lib/hopring --zone eu --join a.internal,b.internal,c.internal --expect 3`,
		RunE: action(func(ctx context.Context, _ []string) error {
			if err := o.check(); err != nil {
				return usage{err}
			}
			return o.serve(ctx)
		}),
	}
	f := command.Flags()
	f.StringVar(&o.Data, "data", "hopring-data", "the node's folder")
	f.StringVar(&o.listen, "listen", ":8080", "the address for HTTP")
	f.StringVar(&o.Peer, "peer", ":"+defaultPeerPort, "the address for other nodes, TCP and UDP")
	f.StringVar(&o.Advertise, "advertise", "", "the peer address that others dial (default: --peer, or else this host's private address)")
	f.StringVar(&o.Name, "name", "", "the node's name (default: the host name)")
	f.StringVar(&o.Zone, "zone", "", `its datacenter (default "default")`)
	f.StringSliceVar(&o.Join, "join", nil, "peer addresses or DNS names of other nodes; its own may be among them")
	f.IntVar(&o.Expect, "expect", 0, "with --join on empty folders: form a new cluster when this many nodes have met")
	f.IntVar(&o.Shards, "shards", ring.DefaultShards, "the number of shards, when the cluster is made")
	f.BoolVar(&o.ReadOnly, "read-only", false, "hold extra copies and never vote")
	f.StringVar(&o.secretFile, "secret-file", "", "a file with the nodes' shared secret, instead of HOPRING_SECRET")
	f.StringVar(&o.tlsCert, "tls-cert", "", "serve HTTPS with this PEM certificate, which is read again when it changes")
	f.StringVar(&o.tlsKey, "tls-key", "", "the key for --tls-cert")
	f.StringVar(&o.countries, "geoip", "", "a MaxMind-format file that gives visitors' countries")
	f.StringVar(&o.clickLog, "click-log", "", "append a line of JSON for each click to this file; - for standard output")
	f.IntVar(&o.connections, "max-connections", 20_000, "refuse HTTP connections beyond this many")
	f.Uint32Var(&o.minFreeMB, "min-free-mb", 256, "refuse writes when the disk has less than this free")
	f.DurationVar(&o.drain, "drain", time.Second, "how long to go on answering after SIGTERM, unready, so that balancers notice")
	f.StringVar(&o.logLevel, "log-level", "info", "debug, info, warn or error")
	f.StringVar(&o.logFormat, "log-format", "text", "text or json")
	return command
}

func (o *serveOptions) serve(ctx context.Context) (err error) {
	tuneCollector()
	cfg := api.Config{Version: version(), Log: o.Log, MaxConnections: o.connections}
	if o.countries != "" {
		if o.Countries, err = visitor.OpenCountries(o.countries); err != nil {
			return fmt.Errorf("--geoip: %w", err)
		}
	}
	if o.clickLog != "" {
		signal.Ignore(syscall.SIGPIPE) // Or a reader of the standard output would end the node by leaving.
		if o.ClickLog, err = clicklog.Open(o.clickLog, o.Log); err != nil {
			return fmt.Errorf("--click-log: %w", err)
		}
		defer o.ClickLog.Close()
	}
	if o.tlsCert != "" {
		if cfg.TLS, err = api.ReloadingTLS(o.tlsCert, o.tlsKey, o.Log); err != nil {
			return err
		}
	}
	// First, so that a port in use leaves no new cluster behind.
	listener, err := node.Listen("--listen", o.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	n, err := node.Start(o.Config)
	if err != nil {
		return err
	}
	server := api.New(n, cfg)
	served := server.Start(listener)
	o.Log.Info("listening", "http", listener.Addr().String(), "data", o.Data, "version", version())

	select {
	case err = <-served:
	case err = <-n.Failed():
	case <-ctx.Done():
		o.Log.Info("stopping")
		drained := time.After(o.drain)
		server.Drain()
		n.Drain()
		<-drained
	}
	// A request waits for a leader no longer than this, so what is left after it is a client that has stalled.
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), route.Patience+time.Second)
	defer cancel()
	if server.Close(closing) != nil {
		o.Log.Warn("stopping without waiting for some slow clients")
	}
	return errors.Join(err, n.Close())
}
