package link

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"

	"hopring/internal/pb"
)

// MaxLocation is the longest Location header that a destination may make, in bytes.
const MaxLocation = 32768

// ForbiddenSchemes run code or read files in the visitor's browser, so no setting can allow them.
var ForbiddenSchemes = []string{"javascript", "data", "vbscript", "file", "blob"}

// ParseDestination checks raw against the destination rules and the allowed schemes.
func ParseDestination(raw string, schemes []string) (*pb.Target, error) {
	url := strings.Trim(raw, " \t\n\v\f\r")
	if err := checkText(url); err != nil {
		return nil, err
	}
	scheme, rest, err := cutScheme(url, schemes)
	if err != nil {
		return nil, err
	}
	location := url
	if scheme == "http" || scheme == "https" {
		if location, err = withASCIIHost(url, rest); err != nil {
			return nil, err
		}
	}
	return newTarget(url, location)
}

// ParseQuery checks a query, with its leading ?, by the rules for the text of a destination.
func ParseQuery(query string) (*pb.Target, error) {
	if err := checkText(query); err != nil {
		return nil, err
	}
	return newTarget(query, query)
}

func newTarget(url, location string) (*pb.Target, error) {
	switch location = escape(location); {
	case len(location) > MaxLocation:
		return nil, fmt.Errorf("too long: %d bytes once escaped, and the limit is %d", len(location), MaxLocation)
	case location == url:
		return &pb.Target{Url: url}, nil
	}
	return &pb.Target{Url: url, Location: location}, nil
}

// Destination is a link or a target.
type Destination interface {
	GetUrl() string
	GetLocation() string
}

// Location returns the header that leads to d.
func Location(d Destination) string { return cmp.Or(d.GetLocation(), d.GetUrl()) }

func checkText(url string) error {
	switch {
	case url == "":
		return errors.New("empty; give a URL such as https://example.com/page")
	case len(url) > MaxLocation:
		return fmt.Errorf("too long: %d bytes, and the limit is %d", len(url), MaxLocation)
	case !utf8.ValidString(url):
		return errors.New("not valid UTF-8; percent-encode the other bytes")
	}
	for i := range len(url) {
		if c := url[i]; c < ' ' || c == 0x7f {
			return fmt.Errorf("has the control character U+%04X at byte %d; remove it or write it as %%%02X", c, i+1, c)
		}
	}
	return nil
}

// IsScheme reports whether s is spelled like a URL scheme, in lower case.
func IsScheme(s string) bool {
	return s != "" && 'a' <= s[0] && s[0] <= 'z' && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789+-.") == ""
}

func cutScheme(url string, allowed []string) (scheme, rest string, err error) {
	written, rest, found := strings.Cut(url, ":")
	scheme = strings.ToLower(written)
	// Lower-casing turns the Kelvin sign into a k; the lengths tell.
	valid := found && len(scheme) == len(written) && IsScheme(scheme)
	switch {
	case valid && slices.Contains(ForbiddenSchemes, scheme):
		return "", "", fmt.Errorf("the scheme %q is never allowed", scheme)
	case valid && slices.Contains(allowed, scheme):
		return scheme, rest, nil
	case !valid || strings.Contains(scheme, ".") || scheme == "localhost": // host:port reads as a scheme
		return "", "", errors.New("has no scheme; start it with https://")
	}
	return "", "", fmt.Errorf("the scheme %q is not allowed; the setting schemes allows %s", scheme, strings.Join(allowed, ", "))
}

// withASCIIHost checks an http(s) URL, of which rest follows the scheme's
// colon, and returns it with a non-ASCII host replaced by its punycode.
func withASCIIHost(url, rest string) (string, error) {
	if strings.Contains(before(rest, "?#"), `\`) {
		return "", errors.New("has a backslash before the query, which programs read in different ways; use / or %5C")
	}
	if !strings.HasPrefix(rest, "//") {
		return "", errors.New("needs // after the scheme, as in https://example.com")
	}
	// Browsers skip further slashes, so the host is after all of them.
	rest = strings.TrimLeft(rest, "/")
	authority := before(rest, "/?#")
	if strings.Contains(authority, "@") {
		return "", errors.New("has user info (text before an @ in the host), which can disguise the real host; remove it")
	}
	if isPlainHost(authority) && !strings.Contains(authority, "xn--") {
		return url, nil
	}
	start := len(url) - len(rest)
	// The parser refuses no path, query or fragment, so it need not read them.
	parsed, err := whatwg.Parse(url[:start+len(authority)] + "/")
	if err != nil {
		return "", fmt.Errorf("%q is not a valid host and port", Clip(authority))
	}
	host := before(authority, ":")
	if isASCII(host) {
		return url, nil
	}
	return url[:start] + parsed.Hostname() + url[start+len(host):], nil
}

// before returns s up to the first of the given characters.
func before(s, stops string) string {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return s[:i]
	}
	return s
}

// Clip shortens users' text for a message.
func Clip(s string) string {
	const most = 80
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "…"
}

func isASCII[T string | []byte](s T) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func needsEscape(c byte) bool { return c <= ' ' || c >= 0x7f }

func escape(s string) string {
	for i := range len(s) {
		if needsEscape(s[i]) {
			return string(appendEscaped(nil, s))
		}
	}
	return s
}

// appendEscaped percent-encodes the bytes that a header cannot carry, and no others.
func appendEscaped[T string | []byte](dst []byte, s T) []byte {
	const hex = "0123456789ABCDEF"
	for i := range len(s) {
		if c := s[i]; needsEscape(c) {
			dst = append(dst, '%', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
