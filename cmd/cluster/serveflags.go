package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"

	"hopring/internal/auth"
	"hopring/ring"
)

var labelPattern = regexp.MustCompile(`^([\pL\pN][\pL\pN._-]{0,62})?$`)

// check turns the flags into a node's configuration.
func (o *serveOptions) check() (err error) {
	switch {
	case !labelPattern.MatchString(o.Name) || !labelPattern.MatchString(o.Zone):
		return errors.New("--name and --zone take up to 63 letters, digits, dots, hyphens and underscores")
	case o.Expect < 0 || o.Expect > 1 && len(o.Join) == 0:
		return errors.New("--expect takes a number of nodes, and needs --join to find them")
	case (o.tlsCert == "") != (o.tlsKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case o.connections < 1:
		return errors.New("--max-connections must be at least 1")
	case o.Data == "":
		return errors.New("--data must name a folder")
	}
	if err := ring.CheckShards(o.Shards); err != nil {
		return fmt.Errorf("--shards: %w", err)
	}
	o.MinFree = uint64(o.minFreeMB) << 20
	return cmp.Or(o.checkAddresses(), o.readSecrets(), o.makeLog())
}

func (o *serveOptions) checkAddresses() error {
	_, peerPort, _ := net.SplitHostPort(o.Peer)
	if o.Advertise != "" {
		o.Advertise = withPort(o.Advertise, peerPort)
		if host, _, _ := net.SplitHostPort(o.Advertise); host == "" || net.ParseIP(host).IsUnspecified() {
			return errors.New("--advertise must name this host as other nodes reach it")
		}
	}
	addresses := [][2]string{{"--listen", o.listen}, {"--peer", o.Peer}}
	for i := range o.Join {
		o.Join[i] = withPort(strings.TrimSpace(o.Join[i]), defaultPeerPort)
		addresses = append(addresses, [2]string{"--join", o.Join[i]})
	}
	if o.Advertise != "" {
		addresses = append(addresses, [2]string{"--advertise", o.Advertise})
	}
	for _, a := range addresses {
		host, port, _ := net.SplitHostPort(a[1])
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.Contains(host, "/") {
			return fmt.Errorf("%s takes HOST:PORT, not %q", a[0], a[1])
		}
	}
	return nil
}

func withPort(address, port string) string {
	if strings.Contains(address, ":") && net.ParseIP(address) == nil {
		return address
	}
	return net.JoinHostPort(address, port)
}

// readSecret returns the cluster secret from a file or else from HOPRING_SECRET, or nothing if neither is given.
func readSecret(path string) (string, error) {
	source, raw := "HOPRING_SECRET", os.Getenv("HOPRING_SECRET")
	if path != "" {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("--secret-file: %w", err)
		}
		source, raw = path, string(content)
	} else if raw == "" {
		return "", nil
	}
	secret, err := auth.ParseSecret(raw)
	if err != nil {
		return "", fmt.Errorf("%s %w", source, err)
	}
	return secret, nil
}

func (o *serveOptions) readSecrets() (err error) {
	if o.Secret, err = readSecret(o.secretFile); err != nil {
		return err
	}
	if key := os.Getenv("HOPRING_ADMIN_KEY"); key != "" {
		if o.AdminKey, err = auth.ParseSecret(key); err != nil {
			return fmt.Errorf("HOPRING_ADMIN_KEY %w", err)
		}
	}
	return nil
}

func (o *serveOptions) makeLog() error {
	var level slog.Level
	if level.UnmarshalText([]byte(o.logLevel)) != nil {
		return fmt.Errorf("--log-level takes debug, info, warn or error, not %q", o.logLevel)
	}
	switch options := (&slog.HandlerOptions{Level: level}); o.logFormat {
	case "text":
		o.Log = slog.New(slog.NewTextHandler(os.Stderr, options))
	case "json":
		o.Log = slog.New(slog.NewJSONHandler(os.Stderr, options))
	default:
		return fmt.Errorf("--log-format takes text or json, not %q", o.logFormat)
	}
	o.Fatal = func(err error) {
		o.Log.Error("stopping at once", "error", err)
		os.Exit(1)
	}
	return nil
}
