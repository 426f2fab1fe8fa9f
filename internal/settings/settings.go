// Package settings names the cluster's live settings, with their defaults and rules. It does no I/O.
//
// Invariant: a setting is stored as the text that was checked, so reading it back cannot fail.
package settings

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"hopring/internal/link"
)

// Values are the settings in the form that code uses. A length of time that is zero means never.
type Values struct {
	BaseURL                                                               string
	DefaultExpiry, PurgeAfter, RepairAfter, SessionLength, StatsRetention time.Duration
	Schemes, CORSOrigins                                                  []string
	OpenSignup                                                            bool
	CountryHeader                                                         string
	TrustedProxies                                                        []netip.Prefix
	Writes, Logins, Signups, AccountGuesses, LinkGuesses, Redirects       Rate
}

// Setting describes one setting.
type Setting struct {
	Name, Default, Help string
	set                 func(v *Values, text string) error
}

// into makes a setting's setter from a parser and the field that it fills.
func into[T any](parse func(string) (T, error), field func(*Values) *T) func(*Values, string) error {
	return func(v *Values, text string) (err error) {
		*field(v), err = parse(strings.TrimSpace(text))
		return err
	}
}

// DefaultSchemes is the default of the setting schemes.
const DefaultSchemes = "http,https,mailto,tel,sms"

// All lists the settings.
var All = []Setting{
	{"base_url", "", "What short_url starts with. Unset, it is the origin of the request.",
		into(parseBaseURL, func(v *Values) *string { return &v.BaseURL })},
	{"cors_origins", "", "The origins whose pages may call the API, or *.",
		into(parseOrigins, func(v *Values) *[]string { return &v.CORSOrigins })},
	{"country_header", "", "A header in which a proxy gives the visitor's country, such as CF-IPCountry.",
		into(parseHeader, func(v *Values) *string { return &v.CountryHeader })},
	{"default_expiry", "5y", "How long a link lives if its owner does not say, or never.",
		into(ParseDuration, func(v *Values) *time.Duration { return &v.DefaultExpiry })},
	{"purge_after", "30d", "How long an expired link is kept, or never.",
		into(ParseDuration, func(v *Values) *time.Duration { return &v.PurgeAfter })},
	{"rate_limit.account_guesses", "10/m", "Wrong passwords, and again sign-ups, for one alias, from all addresses, on each node.",
		into(parseRate, func(v *Values) *Rate { return &v.AccountGuesses })},
	{"rate_limit.link_guesses", "20/m", "Wrong passwords for one link, from all addresses, on each node.",
		into(parseRate, func(v *Values) *Rate { return &v.LinkGuesses })},
	{"rate_limit.logins", "60/m", "Logins from one address, and again link passwords, on each node.",
		into(parseRate, func(v *Values) *Rate { return &v.Logins })},
	{"rate_limit.redirects", "off", "Visits from one address, on each node.",
		into(parseRate, func(v *Values) *Rate { return &v.Redirects })},
	{"rate_limit.signups", "30/h", "Sign-ups from one address, on each node.",
		into(parseRate, func(v *Values) *Rate { return &v.Signups })},
	{"rate_limit.writes", "1200/m", "Writes by one user who is not an admin, on each node. Each link of a batch counts.",
		into(parseRate, func(v *Values) *Rate { return &v.Writes })},
	{"repair_after", "10m", "How long a node is down before its replicas are rebuilt on others, or never. It counts from when the node is found dead, which takes some seconds.",
		into(ParseDuration, func(v *Values) *time.Duration { return &v.RepairAfter })},
	{"schemes", DefaultSchemes, "The schemes that a destination may have.",
		into(parseSchemes, func(v *Values) *[]string { return &v.Schemes })},
	{"session_length", "12h", "How long a login lasts.",
		into(parseFinite, func(v *Values) *time.Duration { return &v.SessionLength })},
	{"signup", "closed", "Whether anyone may create a user: open or closed.",
		into(parseSignup, func(v *Values) *bool { return &v.OpenSignup })},
	{"stats_retention", "400d", "How long clicks are kept by day and by who clicked, or never to drop them. Totals last as long as their link.",
		into(ParseDuration, func(v *Values) *time.Duration { return &v.StatsRetention })},
	{"trusted_proxies", "127.0.0.0/8,::1,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,fc00::/7", "The addresses and ranges whose X-Forwarded-For and X-Forwarded-Proto are believed.",
		into(parsePrefixes, func(v *Values) *[]netip.Prefix { return &v.TrustedProxies })},
}

// Check refuses a name that is no setting, or a text that it cannot take.
func Check(name string, text *string) error {
	var names []string
	for _, s := range All {
		names = append(names, s.Name)
	}
	if !slices.Contains(names, name) {
		return link.Invalid("name", "%q is not a setting; they are %s", name, strings.Join(names, ", "))
	}
	if text == nil {
		return nil
	}
	_, err := Read(map[string]string{name: *text})
	return err
}

// Read returns the values for the given texts, with defaults for the rest.
func Read(texts map[string]string) (Values, error) {
	var v Values
	for _, s := range All {
		text, given := texts[s.Name]
		if !given {
			text = s.Default
		}
		if err := s.set(&v, text); err != nil {
			return Values{}, &link.FieldError{Field: s.Name, Err: err}
		}
	}
	return v, nil
}
