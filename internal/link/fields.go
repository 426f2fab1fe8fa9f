package link

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"hopring/internal/pb"
)

// Limits on what describes a link, in characters and in tags.
const (
	MaxTitle = 1000
	MaxTag   = 100
	MaxTags  = 50
)

// ParseExpiry reads an RFC 3339 time, a date (the end of that day, UTC) or
// "never". It returns Unix milliseconds, or zero for never.
func ParseExpiry(text string) (int64, error) {
	if strings.EqualFold(text, "never") {
		return 0, nil
	}
	at, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if err != nil {
		day, err := time.Parse(time.DateOnly, text)
		if err != nil {
			return 0, fmt.Errorf(`%q is not a time; write 2030-12-31, 2030-12-31T18:00:00Z or "never"`, clip(text))
		}
		at = day.AddDate(0, 0, 1).Add(-time.Millisecond)
	}
	if at.UTC().Year() > 9999 {
		return 0, errors.New(`is after the year 9999; write "never"`)
	}
	// The first moment of 1970 and all before it are simply long past.
	return max(at.UnixMilli(), 1), nil
}

// Expired reports whether an expiry has passed at now.
func Expired(expiresAt, now int64) bool { return expiresAt != 0 && now > expiresAt }

// CheckTitle refuses a title that is too long.
func CheckTitle(title string) error {
	if n := utf8.RuneCountInString(title); n > MaxTitle {
		return fmt.Errorf("has %d characters, and the limit is %d", n, MaxTitle)
	}
	return nil
}

// ParseTags returns the tags trimmed and without repeats.
func ParseTags(raw []string) ([]string, error) {
	if len(raw) > MaxTags {
		return nil, fmt.Errorf("there are %d, and the limit is %d", len(raw), MaxTags)
	}
	var tags []string
	for _, tag := range raw {
		tag = strings.TrimSpace(tag)
		if n := utf8.RuneCountInString(tag); n == 0 || n > MaxTag {
			return nil, fmt.Errorf("%q has %d characters; use 1 to %d", clip(tag), n, MaxTag)
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

// SetDestination makes l lead to d.
func SetDestination(l *pb.Link, d Destination) {
	l.Url, l.Location = d.URL, ""
	if d.Location != d.URL {
		l.Location = d.Location
	}
}

// Location returns the header that l redirects with.
func Location(l *pb.Link) string {
	if l.Location != "" {
		return l.Location
	}
	return l.Url
}

// Edited returns a copy of l with the fields that e names changed.
func Edited(l *pb.Link, e *pb.Edit) *pb.Link {
	l = l.CloneVT()
	for _, field := range e.Fields {
		switch field {
		case pb.Field_FIELD_URL:
			l.Url, l.Location = e.Values.GetUrl(), e.Values.GetLocation()
		case pb.Field_FIELD_EXPIRY:
			l.ExpiresAt = e.Values.GetExpiresAt()
		case pb.Field_FIELD_TITLE:
			l.Title = e.Values.GetTitle()
		case pb.Field_FIELD_TAGS:
			l.Tags = e.Values.GetTags()
		}
	}
	return l
}

// Allows reports whether the caller may read and change l.
func Allows(l *pb.Link, caller *pb.Caller) bool { return caller.Admin || caller.User == l.Owner }
