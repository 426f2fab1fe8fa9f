// Package settings names the cluster's live settings, with their defaults and rules. It does no I/O.
//
// Invariant: a setting is stored as the text that was checked, so reading it back cannot fail.
package settings

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"hopring/internal/link"
)

// Values are the settings in the form that code uses.
type Values struct {
	BaseURL string
	// DefaultExpiry is zero for never.
	DefaultExpiry time.Duration
	Schemes       []string
	// RepairAfter is zero for never.
	RepairAfter time.Duration
}

// Setting describes one setting.
type Setting struct {
	Name, Default, Help string
	set                 func(v *Values, text string) error
}

// All lists the settings.
var All = []Setting{
	{"base_url", "", "What short_url starts with. Unset, it is the origin of the request.",
		func(v *Values, text string) (err error) { v.BaseURL, err = parseBaseURL(text); return }},
	{"default_expiry", "5y", "How long a link lives if its owner does not say, or never.",
		func(v *Values, text string) (err error) { v.DefaultExpiry, err = ParseDuration(text); return }},
	{"repair_after", "10m", "How long a node is down before its replicas are rebuilt on others, or never.",
		func(v *Values, text string) (err error) { v.RepairAfter, err = ParseDuration(text); return }},
	{"schemes", "http,https,mailto,tel,sms", "The schemes that a destination may have.",
		func(v *Values, text string) (err error) { v.Schemes, err = parseSchemes(text); return }},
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

func parseBaseURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	d, err := link.ParseDestination(text, []string{"http", "https"})
	if err != nil {
		return "", err
	}
	if _, err := url.Parse(d.Location); err != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New("must be a plain URL with no query or fragment, such as https://go.example.com")
	}
	return strings.TrimRight(d.Location, "/"), nil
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
