// Package auth holds the rules for credentials. It does no I/O.
//
// Invariant: a credential is stored only as its hash.
package auth

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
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
func Random(n int) string { return hex.EncodeToString(RandomBytes(n)) }

// RandomBytes returns n random bytes.
func RandomBytes(n int) []byte {
	b := make([]byte, n)
	rand.Read(b)
	return b
}

// KeyID is the name by which a key is listed and revoked: the start of its hash.
func KeyID(hash []byte) string { return hex.EncodeToString(hash[:8]) }

// DeriveKey returns a 32-byte key for one purpose from a secret.
func DeriveKey(secret, purpose string) []byte {
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "hopring "+purpose, 32)
	if err != nil {
		panic(err) // Only a length beyond 8 KB is refused.
	}
	return key
}

// Trim takes away what an editor leaves around a key in a file.
func Trim(raw string) string {
	return strings.TrimFunc(raw, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

// ParseSecret trims a key or secret that an operator chose, and refuses one short enough to guess.
func ParseSecret(raw string) (string, error) {
	secret := Trim(raw)
	if !utf8.ValidString(secret) || strings.ContainsFunc(secret, unicode.IsControl) || strings.Contains(secret, "HOPRING_") {
		return "", errors.New("must be the secret alone, on one line, saved as UTF-8")
	}
	if len(secret) < MinSecret {
		return "", fmt.Errorf("has %d characters and needs %d or more; `openssl rand -hex 32` makes a good one", len(secret), MinSecret)
	}
	return secret, nil
}
