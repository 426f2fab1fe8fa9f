// Package auth holds the rules for credentials. It does no I/O.
//
// Invariant: a credential is stored only as its hash.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

const (
	// FirstAdmin is the user that a new cluster starts with.
	FirstAdmin = "admin"
	// MinSecret is the length of the shortest API key or cluster secret.
	MinSecret = 32
)

// KeyHash is what is kept of an API key. Keys are long and random, so a fast hash is enough.
type KeyHash [sha256.Size]byte

// HashKey returns the hash of an API key.
func HashKey(key string) KeyHash { return sha256.Sum256([]byte(key)) }

// NewKey makes an API key. Its prefix lets secret scanners recognise one.
func NewKey() string { return "hop_" + Random(20) }

// NewSecret makes a cluster secret.
func NewSecret() string { return Random(32) }

// Random returns n random bytes in hex.
func Random(n int) string {
	b := make([]byte, n)
	rand.Read(b)
	return hex.EncodeToString(b)
}

// ParseSecret trims a key or secret that an operator chose, and refuses one short enough to guess.
func ParseSecret(raw string) (string, error) {
	secret := strings.TrimSpace(strings.TrimPrefix(raw, "\ufeff"))
	if len(secret) < MinSecret {
		return "", fmt.Errorf("has %d characters and needs %d or more; `openssl rand -hex 32` makes a good one", len(secret), MinSecret)
	}
	return secret, nil
}
