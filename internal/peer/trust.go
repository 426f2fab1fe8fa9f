// Package peer connects the nodes of a cluster through one port: one shared
// connection between each pair for calls, and others for long streams.
//
// Invariants: nothing is sent or read before both ends have proved that they
// hold the secret; but for introductions, both ends are in one cluster and
// are the nodes that were meant.
package peer

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"time"
)

// ErrWrongSecret means that the other end holds another cluster secret.
var ErrWrongSecret = errors.New("it holds a different secret; give every node the same HOPRING_SECRET or --secret-file")

// DeriveKey returns a 32-byte key for one purpose from the cluster secret.
func DeriveKey(secret, purpose string) []byte {
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "hopring "+purpose, 32)
	if err != nil {
		panic(err) // only a length beyond 8 KB is refused
	}
	return key
}

// newTLS returns the configuration for both ends. Every node derives the same
// key pair, and accepts just that one. Dates and names in the certificate play
// no part, so a wrong clock or a new address cannot break trust.
func newTLS(secret string) (*tls.Config, error) {
	private := ed25519.NewKeyFromSeed(DeriveKey(secret, "peer TLS"))
	public, _ := private.Public().(ed25519.PublicKey)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:                  tls.RequireAnyClientCert,
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		InsecureSkipVerify:          true, // VerifyConnection takes the place of a chain to a root.
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return ErrWrongSecret
			}
			return nil
		},
	}, nil
}
