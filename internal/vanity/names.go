package vanity

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
	"hopring/internal/pb"
)

// maxCode is the length of the longest registration code.
const maxCode = 200

var (
	environmentName = regexp.MustCompile(`^[a-z][a-z0-9_.-]{0,39}$`)
	versionName     = regexp.MustCompile(`^v?\d+$`)
	labels          = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)
)

// CheckName refuses what cannot name an environment.
func CheckName(name string) error {
	if !environmentName.MatchString(name) || versionName.MatchString(name) {
		return errors.New("an environment's name is up to 40 letters, digits and - _ . that start with a letter and do not look like a version")
	}
	return nil
}

// ParseSubdomain returns a subdomain as it stands in a Host header.
func ParseSubdomain(text string) (string, error) {
	// With a domain after it, so that a number is not taken for an address.
	host, err := link.ParseHost(strings.TrimSpace(text) + ".example")
	if subdomain := strings.TrimSuffix(host, ".example"); err == nil && labels.MatchString(subdomain) {
		return subdomain, nil
	}
	return "", fmt.Errorf("%q is not a subdomain; write one like join, in letters, digits and hyphens", link.Clip(text))
}

// ParseSubdomains returns a list of subdomains sorted and without repeats.
func ParseSubdomains(texts []string) (subdomains []string, err error) {
	if len(texts) > MaxSubdomains {
		return nil, fmt.Errorf("there are %d, and the limit is %d", len(texts), MaxSubdomains)
	}
	for _, text := range texts {
		subdomain, err := ParseSubdomain(text)
		if err != nil {
			return nil, err
		}
		subdomains = append(subdomains, subdomain)
	}
	slices.Sort(subdomains)
	return slices.Compact(subdomains), nil
}

// fitsDomain refuses a subdomain that cannot be meant in an environment.
func fitsDomain(e *pb.Environment, subdomain string) error {
	switch {
	case e.GetDomain() == "":
	case strings.HasSuffix("."+subdomain, "."+e.Domain):
		return fmt.Errorf("this would be %s; write only what comes before %s", Host(e, subdomain), e.Domain)
	case Host(e, subdomain) == link.Host(e.Target):
		return fmt.Errorf("%s is the target of %s, where visitors are sent, so it cannot be a vanity site too", Host(e, subdomain), e.Name)
	}
	return nil
}

// Host returns where a subdomain answers in an environment.
func Host(e *pb.Environment, subdomain string) string { return subdomain + "." + e.Domain }

// ParsePath returns a path decoded and without outer slashes. A site's own address has the empty one.
func ParsePath(text string) (string, error) {
	written := strings.Trim(strings.TrimSpace(text), "/")
	path := norm.NFC.String(string(link.AppendUnescaped(nil, written)))
	whole := "/" + path + "/"
	switch {
	case path == "":
	case !utf8.ValidString(path) || strings.ContainsFunc(path, func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune("\u200b\u2060\ufeff", r) }):
		return "", errors.New("the path has an invisible character; type it again")
	case utf8.RuneCountInString(path) > link.MaxAlias:
		return "", fmt.Errorf("the path is over the limit of %d characters", link.MaxAlias)
	case strings.ContainsAny(written, `?#\*{}`):
		return "", errors.New(`a path is matched as it is, with no query, fragment or pattern, so it cannot have ? # \ * { or }`)
	case strings.Contains(whole, "//") || strings.Contains(whole, "/./") || strings.Contains(whole, "/../"):
		return "", errors.New("the path has a segment that is empty or only dots")
	case string(link.AppendCode(nil, []byte(written))) != path:
		return "", fmt.Errorf("the path may not end in %q, which is taken for the end of a sentence", path[len(path)-1:])
	}
	return path, link.CheckNotOwn(path)
}

func fold(s string) string { return string(link.AppendFolded(nil, []byte(s))) }

// isCode reports whether a path segment can be a registration code. Those are safe anywhere in a URL but its host.
func isCode(segment []byte) bool {
	dots := 0
	for _, c := range segment {
		switch lower := c | 0x20; {
		case c == '.':
			dots++
		case c != '-' && c != '_' && (c < '0' || c > '9') && (lower < 'a' || lower > 'z'):
			return false
		}
	}
	return dots < len(segment) && len(segment) <= maxCode
}
