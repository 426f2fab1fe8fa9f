// Package peer connects the nodes of a cluster through one port: one shared
// connection between each pair for calls, and others for long streams.
//
// Invariants: nothing is sent or read before both ends have proved that they
// hold the secret; but for introductions, both ends are in one cluster and
// are the nodes that were meant.
package peer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"time"

	"hopring/internal/auth"
)

// ErrWrongSecret means that the other end holds another cluster secret.
var ErrWrongSecret = errors.New("it holds a different secret; give every node the same HOPRING_SECRET or --secret-file")

// newTLS returns the configuration for both ends. Every node derives the same
// key pair, and accepts just that one. Dates and names in the certificate play
// no part, so a wrong clock or a new address cannot break trust.
func newTLS(secret string) (*tls.Config, error) {
	private := ed25519.NewKeyFromSeed(auth.DeriveKey(secret, "peer TLS"))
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
