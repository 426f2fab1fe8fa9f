package api

import (
	"cmp"
	"net/url"
	"time"

	"hopring/internal/wire"
	"hopring/node"
)

// show returns a link as the API writes it.
func (e *exchange) show(s node.Stored) *wire.Link {
	l := s.Link
	out := &wire.Link{
		ShortCode: l.Code, ShortURL: e.origin() + (&url.URL{Path: "/" + l.Code}).EscapedPath(), LongURL: l.Url, Domain: s.Domain,
		Title: l.Title, Tags: append([]string{}, l.Tags...), ExpirationDate: optionalTime(l.ExpiresAt), Reuse: l.Reusable,
		Owner: l.Owner, CreatedAt: utc(l.CreatedAt), UpdatedAt: utc(cmp.Or(l.UpdatedAt, l.CreatedAt)), Clicks: s.Clicks,
	}
	if l.Custom {
		out.CustomAlias = &l.Code
	}
	return out
}

// origin is what a short URL starts with.
func (e *exchange) origin() string {
	if base := e.view.Settings.BaseURL; base != "" {
		return base
	}
	if e.ctx.IsTLS() {
		return "https://" + e.Host()
	}
	return "http://" + e.Host()
}

func utc(milliseconds int64) time.Time { return time.UnixMilli(milliseconds).UTC() }

func optionalTime(milliseconds int64) *time.Time {
	if milliseconds == 0 {
		return nil
	}
	return new(utc(milliseconds))
}
