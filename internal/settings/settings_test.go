package settings

import (
	"strings"
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "30d": 30 * day, "30 days": 30 * day, "5y": 5 * year, "Never": 0} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "10", "d", "-1h", "0s", "201y", "4000000000y"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestBadValuesNameTheSetting(t *testing.T) {
	if _, err := Read(nil); err != nil {
		t.Fatalf("the defaults: %v", err)
	}
	for _, c := range [][2]string{{"schemes", "https,JavaScript"}, {"schemes", "https://"}, {"schemes", ""}, {"base_url", "go.example.com"}, {"base_url", "https://example.com/?a"}, {"default_expiry", "soon"},
		{"signup", "yes"}, {"session_length", "never"}, {"rate_limit.writes", "5/week"}, {"cors_origins", "example.com"}, {"trusted_proxies", "10.0.0.0/33"}, {"country_header", "a: b"}} {
		if _, err := Read(map[string]string{c[0]: c[1]}); err == nil || !strings.HasPrefix(err.Error(), c[0]+": ") {
			t.Errorf("%q: got %v", c, err)
		}
	}
}
