package node

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"syscall"

	"github.com/hashicorp/go-sockaddr"

	"hopring/internal/auth"
	"hopring/internal/clicklog"
	"hopring/internal/datadir"
	"hopring/internal/visitor"
)

// Config is what a node is started with.
type Config struct {
	Data string
	// Peer is where it listens for other nodes; Advertise, if not empty, is where they dial it.
	Peer, Advertise string
	// Name and Zone may be empty: a new node then gets the defaults, and a member keeps what it has.
	Name, Zone string
	Join       []string
	Expect     int
	Shards     int
	ReadOnly   bool
	// Secret and AdminKey may be empty for a first node, which then makes them.
	Secret, AdminKey string
	// MinFree is the free disk space, in bytes, below which the node takes no writes.
	MinFree uint64
	// Countries and ClickLog may be nil.
	Countries *visitor.Countries
	ClickLog  *clicklog.Stream

	Log *slog.Logger
	// Fatal reports a fault after which the data cannot be trusted. It does not return.
	Fatal func(error)
}

// secret returns the cluster secret: the one given, the one in the folder, or for a first node a new one.
func (c *Config) secret(dir *datadir.Dir) (string, error) {
	if c.Secret != "" {
		return c.Secret, nil
	}
	stored, err := dir.Read(datadir.Secret)
	switch {
	case err != nil:
		return "", err
	case stored != nil:
		secret, err := auth.ParseSecret(string(stored))
		if err != nil {
			return "", fmt.Errorf("%s %w", dir.Path(datadir.Secret), err)
		}
		return secret, nil
	case len(c.Join) > 0 || dir.Identity().Cluster != "":
		return "", errors.New("this node needs its cluster's secret: set HOPRING_SECRET or --secret-file (a first node that was given none has it in DIR/secret)")
	}
	secret := auth.NewSecret()
	return secret, dir.Write(datadir.Secret, []byte(secret+"\n"))
}

func (c *Config) name() (string, error) {
	if c.Name != "" {
		return c.Name, nil
	}
	return os.Hostname()
}

// listen opens both sides of the peer port, and returns the address that others should dial.
func (c *Config) listen() (tcp net.Listener, udp net.PacketConn, advertise string, err error) {
	if tcp, err = Listen("--peer", c.Peer); err != nil {
		return nil, nil, "", err
	}
	bound, _ := tcp.Addr().(*net.TCPAddr)
	host, _, _ := net.SplitHostPort(c.Peer)
	port := strconv.Itoa(bound.Port)
	if udp, err = net.ListenPacket("udp", net.JoinHostPort(host, port)); err != nil {
		_ = tcp.Close()
		return nil, nil, "", listenError("--peer", c.Peer, err)
	}
	if bound.IP.IsUnspecified() {
		if host, _ = sockaddr.GetPrivateIP(); host == "" {
			host = "127.0.0.1" // Right for a node alone; a joining one is told to set --advertise.
		}
	}
	if advertise = c.Advertise; advertise == "" {
		advertise = net.JoinHostPort(host, port)
	}
	return tcp, udp, advertise, nil
}

// Listen opens the TCP port that a flag names, and explains a failure in terms of that flag.
func Listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, listenError(flag, address, err)
	}
	return listener, nil
}

func listenError(flag, address string, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("the address %s is already in use; stop what is using it, or choose another with %s", address, flag)
	}
	return fmt.Errorf("%s: %w", flag, err)
}
