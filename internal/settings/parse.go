package settings

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"hopring/internal/link"
)

func parseBaseURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	d, err := link.ParseDestination(text, []string{"http", "https"})
	if err != nil {
		return "", err
	}
	if _, err := url.Parse(link.Location(d)); err != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New("must be a plain URL with no query or fragment, such as https://go.example.com")
	}
	return strings.TrimRight(link.Location(d), "/"), nil
}

func parseSchemes(text string) ([]string, error) {
	schemes := list(strings.ToLower(text))
	if len(schemes) == 0 {
		return nil, errors.New("must name at least one scheme, such as https")
	}
	for _, scheme := range schemes {
		if !link.IsScheme(scheme) {
			return nil, fmt.Errorf("%q is not a scheme; write it without :// , as in https", scheme)
		}
		if slices.Contains(link.ForbiddenSchemes, scheme) {
			return nil, fmt.Errorf("%q can never be allowed", scheme)
		}
	}
	return schemes, nil
}

func list(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func parseFinite(text string) (time.Duration, error) {
	d, err := ParseDuration(text)
	if err == nil && d == 0 {
		err = errors.New("cannot be never; use an API key for what must last")
	}
	return d, err
}

func parseSignup(text string) (open bool, err error) {
	if text != "open" && text != "closed" {
		return false, fmt.Errorf("must be open or closed, not %q", text)
	}
	return text == "open", nil
}

func parseHeader(text string) (string, error) {
	if text != "" && !httpguts.ValidHeaderFieldName(text) {
		return "", fmt.Errorf("%q is not a header's name", text)
	}
	return text, nil
}

func parseOrigins(text string) (origins []string, err error) {
	for _, origin := range list(strings.ToLower(text)) {
		origin = strings.TrimSuffix(origin, "/")
		if u, err := url.Parse(origin); origin != "*" && (err != nil || u.Host == "" || strings.Contains(origin, "*") || origin != u.Scheme+"://"+u.Host) {
			return nil, fmt.Errorf("%q is not an origin; write it like https://app.example.com", origin)
		}
		origins = append(origins, origin)
	}
	return origins, nil
}

func parsePrefixes(text string) (prefixes []netip.Prefix, err error) {
	for _, item := range list(text) {
		prefix, err := netip.ParsePrefix(item)
		if address, addressErr := netip.ParseAddr(item); addressErr == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not an address or a range such as 10.0.0.0/8", item)
		}
		// Visitors' addresses are unmapped, so a mapped range would hold none of them.
		if prefix.Masked().Addr().Is4In6() {
			prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes, nil
}

// Rate allows Count events at once, and Count more in each further period. The zero rate is no limit.
type Rate struct {
	Count int
	Per   time.Duration
}

var (
	ratePattern = regexp.MustCompile(`^([1-9]\d{0,8})(?:/(s|sec|second|m|min|minute|h|hour|d|day))?$`)
	periods     = map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': day}
)

func parseRate(text string) (Rate, error) {
	if text == "off" || text == "0" {
		return Rate{}, nil
	}
	match := ratePattern.FindStringSubmatch(text)
	if match == nil {
		return Rate{}, fmt.Errorf("%q is not a rate; write one like 10/s, 600/m, 30/h or 1000/d, or off", text)
	}
	count, err := strconv.Atoi(match[1])
	return Rate{count, periods[(match[2] + "m")[0]]}, err
}
