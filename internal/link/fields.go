package link

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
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
	return parseTime(text, 24*time.Hour-time.Millisecond)
}

// ParseStart reads an RFC 3339 time or a date (the start of that day, UTC), and returns Unix milliseconds.
func ParseStart(text string) (int64, error) { return parseTime(text, 0) }

func parseTime(text string, timeOfDay time.Duration) (int64, error) {
	at, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if err != nil {
		day, err := time.Parse(time.DateOnly, text)
		if err != nil {
			return 0, fmt.Errorf(`%q is not a time; write 2030-12-31 or 2030-12-31T18:00:00Z, or null for none`, Clip(text))
		}
		at = day.Add(timeOfDay)
	}
	if at.UTC().Year() > 9999 {
		return 0, errors.New("is after the year 9999; write null for none")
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
			return nil, fmt.Errorf("%q has %d characters; use 1 to %d", Clip(tag), n, MaxTag)
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}
