package formats

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// choosable are the fields that Options.Columns can name.
var choosable = map[string]field{
	"url": fieldURL, "alias": fieldAlias, "short_url": fieldShort, "domain": fieldDomain, "title": fieldTitle, "tags": fieldTags,
	"created": fieldCreated, "expires": fieldExpires, "starts": fieldStarts, "clicks": fieldClicks, "max_visits": fieldMaxVisits,
	"password": fieldPassword, "disabled": fieldDisabled, "status": fieldStatus,
}

// layout says which cell of a record has each field.
type layout struct {
	format   *Format
	headings []string
	// column is -1 for a field that is not there.
	column [fieldCount]int
	// others are the columns that are no field.
	others []int
	found  int
}

func foldAll(headings []string) []string {
	folded := make([]string, len(headings))
	for i, heading := range headings {
		folded[i] = fold(heading)
	}
	return folded
}

// newLayout matches headings to fields. If format is nil, the headings tell it.
func newLayout(format *Format, headings []string, chosen map[string]string) *layout {
	free := foldAll(headings)
	if format == nil {
		format = recognize(free)
	}
	l := &layout{format: format, headings: slices.Clone(headings)}
	taken := make([]bool, len(free))
	take := func(f field, i int) {
		if i >= 0 && i < len(free) && !taken[i] && l.column[f] < 0 {
			l.column[f], taken[i] = i, true
			l.found++
		}
	}
	for f := range l.column {
		l.column[f] = -1
	}
	settled := map[field]bool{}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		i := slices.IndexFunc(headings, func(h string) bool { return strings.EqualFold(strings.TrimSpace(h), chosen[name]) })
		if number, err := strconv.Atoi(chosen[name]); i < 0 && err == nil {
			i = number - 1
		}
		if settled[choosable[name]] = true; chosen[name] != "" {
			take(choosable[name], i)
		}
	}
	// A format's own names come first, so that a common one cannot take their columns.
	for pass, table := range []map[field]string{format.own, common} {
		for f := range fieldCount {
			if _, overridden := format.own[f]; !settled[f] && overridden == (pass == 0) {
				for name := range strings.FieldsSeq(table[f]) {
					take(f, slices.Index(free, name))
				}
			}
		}
	}
	for i := range free {
		if !taken[i] && !slices.Contains(strings.Fields(format.ignored), free[i]) {
			l.others = append(l.others, i)
		}
	}
	return l
}

// check refuses a layout that lacks what was asked for, or in which a column that matters is there twice.
func (l *layout) check(chosen map[string]string) error {
	for name, heading := range chosen {
		if heading != "" && l.column[choosable[name]] < 0 {
			return fmt.Errorf("--column %s=%s: there is no such column among %q", name, heading, l.headings)
		}
	}
	if l.column[fieldURL] < 0 {
		return fmt.Errorf("none of the columns %q is left for the destinations; head theirs URL, or name it with --column url=HEADING", l.headings)
	}
	for _, name := range slices.Sorted(maps.Keys(choosable)) {
		i := l.column[choosable[name]]
		if _, settled := chosen[name]; i < 0 || settled {
			continue
		}
		if j := slices.IndexFunc(l.others, func(j int) bool { return fold(l.headings[j]) == fold(l.headings[i]) }); j >= 0 {
			return fmt.Errorf("columns %d and %d are both headed %q; say which is meant with --column %s=%[1]d", i+1, l.others[j]+1, l.headings[i], name)
		}
	}
	return nil
}

// describe says how the columns were understood.
func (l *layout) describe() string {
	var parts []string
	for i, heading := range l.headings {
		for name, f := range choosable {
			if l.column[f] == i {
				parts = append(parts, fmt.Sprintf("%s=%q", name, heading))
			}
		}
	}
	return "The columns were read as " + strings.Join(parts, ", ") + "; --column changes that."
}

// record is one row of a file, as text. It is valid until the next.
type record struct {
	line   int
	cells  []string
	layout *layout
	// refusal and remark are what the reader has found, if anything.
	refusal, remark string
}

func (r *record) has(f field) bool { return r.layout.column[f] >= 0 }

// get returns a field, or nothing if it is missing or is a database's word for that.
func (r *record) get(f field) string {
	i := r.layout.column[f]
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	cell := r.cells[i]
	if r.layout.format.exact {
		return cell
	}
	if cell = trim(cell); (cell == "NULL" || cell == `\N`) && f != fieldAlias {
		return ""
	}
	return cell
}

// trim takes away the spaces that typing and pasting leave around a cell, seen and unseen.
func trim(cell string) string {
	if cell = strings.TrimSpace(cell); cell == "" || cell[0] < utf8.RuneSelf && cell[len(cell)-1] < utf8.RuneSelf {
		return cell
	}
	return strings.Trim(cell, " \u00a0\u200b\ufeff")
}
