package link

import (
	"fmt"
	"net/netip"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"hopring/internal/pb"
)

// MaxHost is the longest name that DNS has.
const MaxHost = 253

// ParseHost returns a host as a browser would look it up: in lower case and
// punycode, unescaped, with no final dot, and an IP address in its usual form.
func ParseHost(text string) (string, error) {
	if isPlainHost(text) && len(text) <= MaxHost && text[0] != '.' && !strings.Contains(text, "..") {
		return text, nil
	}
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		text = "[" + text + "]"
	}
	if host := Host("http://" + text); host != "" && len(host) <= MaxHost && !strings.ContainsAny(text+host, "/?#@*,;'\"\\\t\r\n") && !strings.Contains("."+host, "..") &&
		(!strings.Contains(text, ":") || strings.HasSuffix(text, "]")) {
		return host, nil
	}
	return "", fmt.Errorf("%q is not a host; write one like example.com, with no scheme, port or path", Clip(text))
}

// Host returns the host that a Location leads to, as ParseHost spells it, or nothing if it has none.
func Host(location string) string {
	host, _, _ := Split(location)
	return host
}

// Split returns a Location's host as Host does, its port as written, and its path.
func Split(location string) (host, port, path string) {
	_, rest, _ := strings.Cut(location, ":")
	if !strings.HasPrefix(rest, "//") {
		return "", "", ""
	}
	rest = strings.TrimLeft(rest, "/")
	authority := before(rest, "/?#\\")
	path = before(rest[len(authority):], "?#")
	if isPlainHost(authority) {
		return authority, "", path
	}
	parsed, err := whatwg.Parse("http://" + authority + "/")
	if err != nil {
		return "", "", ""
	}
	host = strings.TrimRight(parsed.Hostname(), ".")
	// Without its dots a name such as 127.1.. is an address, which has another spelling.
	if strings.HasSuffix(parsed.Hostname(), "..") {
		host = Host("http://" + host)
	}
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && address.Is4In6() {
		host = address.Unmap().String()
	}
	return host, parsed.Port(), path
}

// isPlainHost reports whether a host is spelled as the parser would spell it.
// Nearly all are, and the parser would cost a cold redirect more than the rest of its work.
func isPlainHost(host string) bool {
	last := 0
	for i := range len(host) {
		if c := host[i]; c == '.' {
			last = i + 1
		} else if c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9') {
			return false
		}
	}
	return last < len(host) && host[last] > '9'
}

// Locations returns everywhere that l can lead.
func Locations(l *pb.Link) []string {
	var all []string
	if l.Url != "" {
		all = append(all, Location(l))
	}
	for _, r := range l.Rules {
		all = append(all, Location(r.To))
	}
	for _, v := range l.Variants {
		all = append(all, Location(v.To))
	}
	return all
}
