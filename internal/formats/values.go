package formats

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
)

var (
	nothing = []string{"", "-", "–", "—", "n/a", "#n/a", "na", "none", "null", "nan", "never", "unlimited", "0", "0000-00-00 00:00:00"}
	yes     = []string{"true", "yes", "y", "t", "1", "x", "on", "wahr", "vrai", "verdadero", "ja", "oui", "sí"}
	no      = []string{"false", "no", "n", "f", "0", "off", "falsch", "faux", "falso", "nein", "non"}
	// A count is whole, so a separator before three digits can only be between thousands.
	countPattern = regexp.MustCompile(`^\+?(\d+|\d{1,3}(?:[,.' ’\x{a0}\x{202f}]\d{2,3})*[,.' ’\x{a0}\x{202f}]\d{3})(?:[.,]0{1,2})?$`)
)

func isAmong(text string, words []string) bool {
	return len(text) < 20 && slices.Contains(words, strings.ToLower(text))
}

// unreadable refuses the row for one of its cells.
func (c *conversion) unreadable(f field, why string) {
	// These only describe a link, and must not cost one that is in print.
	if f == fieldCreated || f == fieldUpdated || f == fieldClicks && c.get(fieldMaxVisits) == "" {
		c.warn(fmt.Sprintf("%q %s, so it is left out", link.Clip(c.layout.headings[c.layout.column[f]]), strings.Split(why, ";")[0]))
		return
	}
	c.refuse("%s: %q %s", link.Clip(c.layout.headings[c.layout.column[f]]), link.Clip(c.get(f)), why)
}

func (c *conversion) flag(f field) (value, given bool) {
	text := trim(c.get(f))
	if text == "" {
		return false, false
	}
	if value, given = isAmong(text, yes), isAmong(text, no); !value && !given && !isAmong(text, nothing) {
		c.unreadable(f, "is neither yes nor no")
	}
	return value, value || given
}

func (c *conversion) is(f field) bool {
	value, _ := c.flag(f)
	return value
}

func (c *conversion) count(f field) uint64 {
	n, ok := parseCount(trim(c.get(f)))
	if !ok && !isAmong(trim(c.get(f)), nothing) {
		c.unreadable(f, "is not a whole number")
	}
	return n
}

func parseCount(text string) (uint64, bool) {
	if n, err := strconv.ParseUint(text, 10, 63); err == nil || text == "" {
		return n, err == nil
	}
	if parts := countPattern.FindStringSubmatch(norm.NFKC.String(text)); parts != nil {
		n, err := strconv.ParseUint(fold(parts[1]), 10, 63)
		return n, err == nil
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n < 1<<53 && n == math.Trunc(n) {
		return uint64(n), true
	}
	return 0, false
}

// time returns nil for none. An expiry that is only a day is the end of that day.
func (c *conversion) time(f field) *time.Time {
	text := trim(c.get(f))
	if isAmong(text, nothing) {
		return nil
	}
	m, err := c.file.dates.parse(text, c.line)
	if err != nil {
		c.unreadable(f, err.Error())
		return nil
	}
	if !m.zoned && !m.wholeDay && c.file.opts.Timezone == "" {
		c.warn("a time has no zone and is taken as UTC; --timezone changes that")
	}
	if m.wholeDay && f == fieldExpires {
		m.Time = m.AddDate(0, 0, 1).Add(-time.Millisecond)
	}
	if year := m.UTC().Year(); year < 0 || year > 9999 {
		c.unreadable(f, "is out of range")
		return nil
	}
	return new(m.UTC())
}

func (c *conversion) tags() []string {
	text := c.get(fieldTags)
	if text == "" {
		return nil
	}
	var tags []string
	if strings.HasPrefix(text, "[") && json.Unmarshal([]byte(text), &tags) == nil {
		return tags
	}
	if strings.HasPrefix(text, "[{") {
		for _, tag := range decode[[]struct{ Name string }](c, fieldTags) {
			tags = append(tags, tag.Name)
		}
		return slices.DeleteFunc(tags, func(tag string) bool { return tag == "" })
	}
	separator, tags := c.layout.format.tagSeparators, nil
	if at := strings.IndexAny(text, ",;|\n"); separator == "" && at >= 0 {
		separator = text[at : at+1]
	}
	for tag := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separator, r) }) {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// decode reads a field that is JSON.
func decode[T any](c *conversion, f field) (none T) {
	text := trim(c.get(f))
	if text == "" || text == "[]" {
		return none
	}
	var value T
	if json.Unmarshal([]byte(text), &value) != nil {
		c.unreadable(f, "is not in the form that Hopring has for it")
	}
	return value
}

func (c *conversion) refuse(format string, args ...any) {
	if c.row.Refusal == "" {
		c.row.Refusal = fmt.Sprintf(format, args...)
	}
}
