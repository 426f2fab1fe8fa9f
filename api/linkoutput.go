package api

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/node"
)

// linkFields gives each field that an edit can change its name, and its value as the API shows it.
var linkFields = map[pb.Field]struct {
	name  string
	value func(*wire.Link) any
}{
	pb.Field_FIELD_URL:        {"long_url", func(l *wire.Link) any { return l.LongURL }},
	pb.Field_FIELD_EXPIRY:     {"expiration_date", func(l *wire.Link) any { return l.ExpirationDate }},
	pb.Field_FIELD_TITLE:      {"title", func(l *wire.Link) any { return l.Title }},
	pb.Field_FIELD_TAGS:       {"tags", func(l *wire.Link) any { return l.Tags }},
	pb.Field_FIELD_START:      {"starts_at", func(l *wire.Link) any { return l.StartsAt }},
	pb.Field_FIELD_DISABLED:   {"disabled", func(l *wire.Link) any { return l.Disabled }},
	pb.Field_FIELD_STATUS:     {"redirect_status", func(l *wire.Link) any { return l.RedirectStatus }},
	pb.Field_FIELD_QUERY:      {"forward_query", func(l *wire.Link) any { return l.ForwardQuery }},
	pb.Field_FIELD_PASSWORD:   {"password", func(l *wire.Link) any { return l.HasPassword }},
	pb.Field_FIELD_MAX_VISITS: {"max_visits", func(l *wire.Link) any { return l.MaxVisits }},
	pb.Field_FIELD_RULES:      {"rules", func(l *wire.Link) any { return l.Rules }},
	pb.Field_FIELD_VARIANTS:   {"variants", func(l *wire.Link) any { return l.Variants }},
}

// show returns a link as the API writes it.
func (e *exchange) show(s node.Stored) *wire.Link {
	out := showLink(s.Link)
	out.ShortURL = e.shortURL(s.Domain, s.Link.Code)
	out.Domain, out.Clicks = s.Domain, s.Clicks
	return out
}

func showLink(l *pb.Link) *wire.Link {
	out := &wire.Link{
		ShortCode: l.Code, LongURL: l.Url, Title: l.Title, Tags: append([]string{}, l.Tags...),
		ExpirationDate: optionalTime(l.ExpiresAt), StartsAt: optionalTime(l.StartsAt), Disabled: l.Disabled,
		RedirectStatus: cmp.Or(int(l.RedirectStatus), http.StatusFound), ForwardQuery: !l.DropQuery, HasPassword: l.PasswordHash != "", Visits: l.Visits,
		Rules: []wire.Rule{}, Variants: []wire.Variant{}, ETag: link.ETag(l), Reuse: l.Reusable,
		Owner: l.Owner, CreatedAt: utc(l.CreatedAt), UpdatedAt: utc(cmp.Or(l.UpdatedAt, l.CreatedAt)),
	}
	if l.Custom {
		out.CustomAlias = &l.Code
	}
	if l.MaxVisits > 0 {
		out.MaxVisits = &l.MaxVisits
	}
	for _, r := range l.Rules {
		out.Rules = append(out.Rules, wire.Rule{Device: r.Devices, Language: r.Languages, Country: r.Countries, To: r.To.Url})
	}
	for _, v := range l.Variants {
		out.Variants = append(out.Variants, wire.Variant{Name: v.Name, Weight: int(v.Weight), To: v.To.Url})
	}
	return out
}

func showChange(c *pb.Change) wire.Change {
	out := wire.Change{User: c.User, At: utc(c.At), Action: "updated", Fields: []wire.FieldChange{}}
	before, after := showLink(c.Before), showLink(c.After)
	for _, id := range c.Fields {
		f := linkFields[id]
		out.Fields = append(out.Fields, wire.FieldChange{Field: f.name, From: f.value(before), To: f.value(after)})
	}
	return out
}

func (e *exchange) shortURL(domain, code string) string {
	return e.origin(domain) + (&url.URL{Path: "/" + code}).EscapedPath()
}

func (e *exchange) askedOrigin() string {
	if e.asked == "" {
		e.asked = e.scheme() + "://" + e.Host()
	}
	return e.asked
}

// origin is what the short URLs of a domain start with.
func (e *exchange) origin(domain string) string {
	base := cmp.Or(e.view.Settings.BaseURL, e.askedOrigin())
	if domain == "" {
		return base
	}
	scheme, _, _ := strings.Cut(base, ":")
	return scheme + "://" + domain
}

func utc(milliseconds int64) time.Time { return time.UnixMilli(milliseconds).UTC() }

func optionalTime(milliseconds int64) *time.Time {
	if milliseconds == 0 {
		return nil
	}
	return new(utc(milliseconds))
}
