package auth

import (
	"errors"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The ways in which a token can fail.
var (
	ErrBadToken     = errors.New("the token was not made for this cluster; log in again")
	ErrExpiredToken = errors.New("the session has ended; log in again")
)

// Claims is what a token says.
type Claims struct {
	jwt.RegisteredClaims
	// Epoch is the user's when a session began.
	Epoch uint64 `json:"epoch"`
	// Key is the ID of the API key that a session began with, if it did. The session can do no more than that key, and ends with it.
	Key string `json:"key,omitempty"`
}

// Sign returns a JWT.
func Sign(key []byte, subject string, expires time.Time, claims Claims) (string, error) {
	claims.Subject, claims.ExpiresAt = subject, jwt.NewNumericDate(expires)
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(key)
}

// Verify returns what a token from Sign says, unless it has expired.
func Verify(key []byte, token string) (*Claims, error) {
	claims := &Claims{}
	_, err := jwt.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithExpirationRequired(), jwt.WithStrictDecoding())
	switch {
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, ErrExpiredToken
	case err != nil:
		return nil, ErrBadToken
	}
	return claims, nil
}

// SessionKey signs sessions. The code key is in no backup and changes with a restore, which so ends them all.
func SessionKey(codeKey []byte) []byte { return DeriveKey(string(codeKey), "sessions") }

// RecoveryKey signs the proof that someone holds the cluster secret. The proof's subject is the hex hash of a new admin key.
func RecoveryKey(secret string) []byte { return DeriveKey(secret, "recovery") }
