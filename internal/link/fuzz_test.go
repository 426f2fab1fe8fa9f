package link

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// FuzzText gives one text to every parser. What a parser accepts, it must accept again as it spelled it.
func FuzzText(f *testing.F) {
	for _, text := range []string{
		" HTTPS://bücher.example:0443/a b?k=1&%61#ü", "http://[::ffff:1.2.3.4]:80/", "mailto:a@example.com?subject=x",
		"Docs/cafe\u0301/👍🏽", "Bücher.example.", "0x7f.1", "::1", "2030-01-31", "2030-01-31t10:00:00.5+02:00", "pt-br", "uk",
		"0..", "a.1..", "%2A.example", "a，b.example",
	} {
		f.Add(text, "k=2&a&new=é\r\n&&%zz")
	}
	f.Fuzz(func(t *testing.T, text, query string) {
		checkDestination(t, text, query)
		if alias, err := ParseAlias(text); err == nil {
			again, err := ParseAlias(alias)
			if asked := AppendCode(nil, []byte("/"+url.PathEscape(text)+").")); err != nil || again != alias || string(asked) != alias {
				t.Errorf("the alias %+q reads back as %+q, %v, and its path asks for %+q", alias, again, err, asked)
			}
		}
		if host, err := ParseHost(text); err == nil {
			if again, err := ParseHost(host); again != host || Host("https://"+host+"/") != host {
				t.Errorf("the host %q reads back as %q, %v", host, again, err)
			}
		}
		if at, err := ParseExpiry(text); err == nil && !strings.EqualFold(text, "never") {
			if again, err := ParseExpiry(time.UnixMilli(at).UTC().Format(time.RFC3339Nano)); at <= 0 || again != at {
				t.Errorf("the expiry %d reads back as %d, %v", at, again, err)
			}
		}
		for _, given := range [][2][]string{{{text}, nil}, {nil, {text}}} {
			if rule, err := ParseRule(nil, given[0], given[1]); err == nil {
				if again, err := ParseRule(nil, rule.Languages, rule.Countries); !again.EqualVT(rule) {
					t.Errorf("the rule %v reads back as %v, %v", rule, again, err)
				}
			}
		}
	})
}

func checkDestination(t *testing.T, text, query string) {
	d, err := ParseDestination(text, defaultSchemes)
	if err != nil {
		return
	}
	location := Location(d)
	if d.Url != strings.Trim(text, " \t\n\v\f\r") || len(location) > MaxLocation || isASCII(text) && location != strings.ReplaceAll(d.Url, " ", "%20") {
		t.Errorf("the owner's bytes became %q, sent as %q", d.Url, location)
	}
	if again, err := ParseDestination(location, defaultSchemes); Location(again) != location {
		t.Errorf("%q reads back as %q, %v", location, Location(again), err)
	}
	// The blocklist goes by Host, so that must be where a browser goes.
	if strings.EqualFold(location[:4], "http") {
		if browser, err := whatwg.Parse(location); err != nil || Host("http://"+browser.Host()) != Host(location) {
			t.Errorf("%q has the host %q, and a browser reads %v, %v", location, Host(location), browser, err)
		}
	}

	r, head := NewRedirect(location, true), before(location, "#")
	sent := string(r.Append(nil, []byte(query)))
	added, keptHead := strings.CutPrefix(sent, head)
	added, keptFragment := strings.CutSuffix(added, location[len(head):])
	if !keptHead || !keptFragment || len(added) > 1+3*len(query) || Host(sent) != Host(location) || strings.ContainsFunc(sent, func(r rune) bool { return r <= ' ' || r > '~' }) {
		t.Fatalf("%q was sent as %q", location, sent)
	}
	owners, all := queryKeys(location), queryKeys(sent)
	if slices.ContainsFunc(all[len(owners):], func(key string) bool { return slices.Contains(owners, key) }) {
		t.Errorf("%q repeats a key of %q", sent, location)
	}
}

func queryKeys(location string) (keys []string) {
	_, query, _ := strings.Cut(before(location, "#"), "?")
	for pair := range strings.SplitSeq(query, "&") {
		if pair != "" {
			keys = append(keys, string(AppendUnescaped(nil, before(pair, "="))))
		}
	}
	return keys
}
