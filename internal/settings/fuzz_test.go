package settings

import (
	"slices"
	"strings"
	"testing"
	"time"

	"hopring/internal/link"
)

// FuzzSettings gives one text to every setting, which must refuse it or give a value that can be used.
func FuzzSettings(f *testing.F) {
	for _, text := range []string{"https://Bücher.example:8443/go/", "https://a.example,*", "10.0.0.0/8, ::ffff:1.2.3.4,fc00::/7", "HTTPS,tel", "1h30.5m", "30 days", "never", "10/sec", "open", "1ns", "::ffff:10.0.0.0/104"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var v Values
		for _, s := range All {
			if tried := v; s.set(&tried, text) == nil {
				v = tried
			}
		}
		if again, err := parseBaseURL(v.BaseURL); again != v.BaseURL || v.BaseURL != "" && link.Host(v.BaseURL+"/code") != link.Host(v.BaseURL) {
			t.Errorf("base_url %q reads back as %q, %v", v.BaseURL, again, err)
		}
		if d := v.DefaultExpiry; d != 0 {
			if again, err := ParseDuration(d.String()); again != d || d < time.Millisecond || d > maxDuration {
				t.Errorf("the length of time %v reads back as %v, %v", d, again, err)
			}
		}
		if again, err := parseOrigins(strings.Join(v.CORSOrigins, ",")); !slices.Equal(again, v.CORSOrigins) {
			t.Errorf("the origins %q read back as %q, %v", v.CORSOrigins, again, err)
		}
		for _, scheme := range v.Schemes {
			if _, err := link.ParseDestination(scheme+"://example.com", v.Schemes); err != nil && len(scheme) < 100 {
				t.Errorf("the scheme %q: %v", scheme, err)
			}
		}
		// Visitors' addresses are unmapped before they are compared.
		for _, p := range v.TrustedProxies {
			if !p.Contains(p.Masked().Addr().Unmap()) {
				t.Errorf("the range %v can hold no proxy", p)
			}
		}
		if r := v.Writes; r != (Rate{}) && (r.Count <= 0 || r.Per <= 0) {
			t.Errorf("the rate is %+v", r)
		}
		if strings.ContainsAny(v.BaseURL+v.CountryHeader+strings.Join(v.CORSOrigins, ""), "\x00\r\n ") {
			t.Errorf("no header can carry %+v", v)
		}
	})
}
