package link

import (
	"encoding/json"
	"strings"
	"testing"

	"hopring/internal/link/linktest"
)

var defaultSchemes = []string{"http", "https", "mailto", "tel", "sms"}

func TestDestinations(t *testing.T) {
	for _, c := range linktest.Destinations(t) {
		d, err := ParseDestination(c.URL, defaultSchemes)
		if (err != nil) != (c.Location == "") || Location(d) != c.Location {
			t.Errorf("%s: got %q, %v; want %q", c.ID, Clip(Location(d)), err, Clip(c.Location))
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for url, want := range map[string]string{
		"example.com/page":                  "start it with https://",
		"example.com:8080/page":             "start it with https://",
		"localhost:3000":                    "start it with https://",
		"ftp://example.com":                 `"ftp" is not allowed`,
		"JavaScript:alert(1)":               "never allowed",
		"https://example.com/a\x7f":         "U+007F",
		"https://example.com/\xff":          "UTF-8",
		"https:///user@example.com":         "user info",
		"https://@example.com":              "user info",
		"https:/example.com":                "needs //",
		`https://example.com/a\b`:           "backslash",
		"https://exa mple.com/":             "not a valid host",
		"https://example.com /":             "not a valid host",
		"https://?q=example.com":            "not a valid host",
		"tel:" + strings.Repeat("1", 1<<15): "too long",
	} {
		if _, err := ParseDestination(url, append(defaultSchemes, "javascript")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", Clip(url), err, want)
		}
	}
}

func TestHostKeepsItsPort(t *testing.T) {
	d, err := ParseDestination("HTTPS://bücher.example:0443/ü", defaultSchemes)
	if want := "HTTPS://xn--bcher-kva.example:0443/%C3%BC"; err != nil || Location(d) != want {
		t.Errorf("got %q, %v; want %q", Location(d), err, want)
	}
}

func TestWebPlatformFailuresAreRefused(t *testing.T) {
	var rows []json.RawMessage
	if err := json.Unmarshal(linktest.Public(t, "../..", "urltestdata.json"), &rows); err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, row := range rows {
		var c struct {
			Input   string
			Base    *string
			Failure bool
		}
		if json.Unmarshal(row, &c) != nil || c.Base != nil || !c.Failure {
			continue
		}
		checked++
		if d, err := ParseDestination(c.Input, []string{"http", "https"}); err == nil {
			t.Errorf("%q was accepted as %q", c.Input, Location(d))
		}
	}
	if checked < 200 {
		t.Errorf("only %d cases were checked", checked)
	}
}

func TestForwarding(t *testing.T) {
	cases := append(linktest.Forwarding(t),
		linktest.Case{ID: "raw bytes", URL: "https://example.com/", Query: "a=\x00é", Location: "https://example.com/?a=%00%C3%A9"},
		linktest.Case{ID: "escape at the end", URL: "https://example.com/?a=1", Query: "%61", Location: "https://example.com/?a=1"},
	)
	for _, c := range cases {
		r := NewRedirect(c.URL, true)
		if got := string(r.Append(nil, []byte(c.Query))); got != c.Location {
			t.Errorf("%s: got %q, want %q", c.ID, got, c.Location)
		}
	}
}
