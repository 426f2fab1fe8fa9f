package vanity

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"hopring/internal/link"
)

// FuzzRequest holds that a visitor cannot change the host or break the header, and that a path which a file may have can be asked for.
func FuzzRequest(f *testing.F) {
	for _, path := range []string{"LIV-ALL/share", "l_v.1/CAF%C3%89/menu/", "X/spring", "account", "404).", "%2e/share", "Bücher.shop", "\u037e"} {
		f.Add(path, "ccid=x&b=\x00\x01&q={code}")
	}
	c := mustCheck(f, strings.Replace(clean, `"share":`, `"": "home=1", "share":`, 1))
	sites := compile(prod, c.Subdomains, c.Paths)
	safeCode := regexp.MustCompile(`^([\w.-]*[\w-][\w.-]*)?$`)
	f.Fuzz(func(t *testing.T, path, query string) {
		for _, site := range sites {
			entry, code, err := site.Find(link.AppendCode(nil, []byte("/"+path)), new([]byte))
			if err != nil {
				continue
			}
			if !safeCode.Match(code) || len(code) > maxCode || site.NeedsCode && len(code) == 0 {
				t.Fatalf("the code is %q", code)
			}
			redirect := &entry.plain
			if entry.Variants != nil {
				redirect = entry.Redirect(entry.Variants[0])
			}
			sent := string(entry.Fill(nil, redirect.Append(nil, []byte(query)), code))
			if link.Host(sent) != link.Host(entry.Locations()[0]) || strings.ContainsFunc(sent, func(r rune) bool { return r <= ' ' || r > '~' }) {
				t.Errorf("%s leads to %q", entry.Name(), sent)
			}
		}
		if parsed, err := ParsePath(path); err == nil {
			if asked := link.AppendCode(nil, []byte("/"+url.PathEscape(parsed))); string(asked) != parsed {
				t.Errorf("a visit to %+q asks for %+q", parsed, asked)
			}
		}
		if subdomain, err := ParseSubdomain(path); err == nil {
			if again, err := ParseSubdomain(subdomain); again != subdomain {
				t.Errorf("the subdomain %q reads back as %q, %v", subdomain, again, err)
			}
		}
	})
}
