package auth

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// FuzzCredentials gives one text to the reader of each kind of credential.
func FuzzCredentials(f *testing.F) {
	key, expires := SessionKey([]byte("code key")), time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
	token, err := Sign(key, "ann", expires, Claims{Epoch: 1})
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{token, hashWith("password", make([]byte, 16)), "\ufeff " + strings.Repeat("k", MinSecret) + "\r\n", "Zoe\u0308+ς@example.com"} {
		f.Add(text)
	}
	f.Add(" \ufeff" + strings.Repeat("k", MinSecret))
	f.Fuzz(func(t *testing.T, text string) {
		// Base64 skips line ends, which no header can hold.
		if _, err := Verify(key, text); (err == nil) != (text == token) && !strings.ContainsAny(text, "\r\n") {
			t.Errorf("as a token: %v", err)
		}
		// VerifyPassword is too slow to fuzz, and needs only this of a hash.
		if IsPasswordHash(text) {
			encoded, _, _ := strings.Cut(strings.TrimPrefix(text, hashPrefix), "$")
			if salt, err := base64.RawStdEncoding.DecodeString(encoded); err != nil || len(salt) != 16 {
				t.Errorf("the salt is %q, %v", salt, err)
			}
		}
		// A secret is trimmed again by each program that it is passed to.
		if secret, err := ParseSecret(text); err == nil {
			if again, err := ParseSecret(secret); again != secret || len(secret) < MinSecret {
				t.Errorf("the secret %q reads back as %q, %v", secret, again, err)
			}
		}
		if alias, err := ParseAlias(text); err == nil {
			if again, err := ParseAlias(alias); again != alias || FoldAlias(text) != FoldAlias(alias) || !utf8.ValidString(alias) {
				t.Errorf("the alias %+q reads back as %+q, %v", alias, again, err)
			}
		}
	})
}
