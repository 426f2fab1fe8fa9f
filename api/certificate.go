package api

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// recheckAfter is how old the certificate may be before a handshake reads its files again.
const recheckAfter = time.Second

// ReloadingTLS returns a configuration that follows the two files as they change.
func ReloadingTLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	current, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key must be a PEM certificate and its key: %w", err)
	}
	var (
		mu      sync.Mutex
		checked = time.Now()
		broken  bool
	)
	// No ALPN, so that no client tries HTTP/2, which fasthttp does not speak.
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(checked) < recheckAfter {
			return new(current), nil
		}
		// A renewal writes two files, and between them they do not match. The old pair goes on meanwhile.
		next, err := tls.LoadX509KeyPair(certFile, keyFile)
		switch {
		case err != nil && !broken:
			log.Warn("cannot read the new certificate; still serving the old one", "error", err)
		case err == nil && !bytes.Equal(next.Certificate[0], current.Certificate[0]):
			log.Info("serving a new certificate", "expires", next.Leaf.NotAfter)
		}
		if checked, broken = time.Now(), err != nil; !broken {
			current = next
		}
		return new(current), nil
	}}, nil
}
