package auth

import (
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// Limits on a password, in characters.
const (
	MinPassword = 8
	MaxPassword = 1024
)

// argon2id with 19 MB and two passes, in the usual notation, so that a later version can raise the cost.
const (
	argonMemory, argonPasses = 19 << 10, 2
	hashPrefix               = "$argon2id$v=19$m=19456,t=2,p=1$"
)

// CheckPassword refuses a password of the wrong length.
func CheckPassword(password string, least int) error {
	if n := utf8.RuneCountInString(password); n < least || n > MaxPassword {
		return fmt.Errorf("has %d characters; use %d to %d", n, least, MaxPassword)
	}
	return nil
}

// HashPassword returns a salted hash. It takes tens of milliseconds.
func HashPassword(password string) string { return hashWith(password, RandomBytes(16)) }

// VerifyPassword reports whether a password has a hash. It takes as long when there is no hash, so that timing shows no user.
func VerifyPassword(password, hash string) bool {
	encodedSalt, _, _ := strings.Cut(strings.TrimPrefix(hash, hashPrefix), "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt) // A malformed hash then matches nothing.
	return subtle.ConstantTimeCompare([]byte(hashWith(password, salt)), []byte(hash)) == 1
}

var hashPattern = regexp.MustCompile(`^` + regexp.QuoteMeta(hashPrefix) + `[A-Za-z0-9+/]{22}\$[A-Za-z0-9+/]{43}$`)

// IsPasswordHash reports whether a text is in the form that HashPassword gives.
func IsPasswordHash(text string) bool { return hashPattern.MatchString(text) }

func hashWith(password string, salt []byte) string {
	// Keyboards differ in how they compose an accent.
	sum := argon2.IDKey(norm.NFC.Bytes([]byte(password)), salt, argonPasses, argonMemory, 1, 32)
	return hashPrefix + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(sum)
}
