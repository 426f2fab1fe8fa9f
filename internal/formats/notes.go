package formats

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"hopring/internal/link"
)

// maxNotes bounds what a file can make us say.
const maxNotes = 30

// tally is the rows that one remark is about.
type tally struct{ count, first int }

func (f *File) note(text string) {
	if text != "" && len(f.notes) < maxNotes && !slices.Contains(f.notes, text) {
		f.notes = append(f.notes, text)
	}
}

// warn notes something about a row, for Notes to say once.
func (c *conversion) warn(text string) {
	w := c.file.warnings
	if !c.surveying || w[text] == nil && len(w) == maxNotes {
		return
	}
	if w[text] == nil {
		w[text] = &tally{first: c.line}
	}
	w[text].count++
}

// leftOut starts the warning about a column that is no field.
const leftOut = "\x00"

// Notes returns what a user should know of the file, each thing once. It is whole after Survey.
func (f *File) Notes() []string {
	notes := slices.Clone(f.notes)
	var unused []string
	for _, text := range slices.Sorted(maps.Keys(f.warnings)) {
		if heading, isColumn := strings.CutPrefix(text, leftOut); isColumn {
			unused = append(unused, fmt.Sprintf("%q", link.Clip(heading)))
		} else if w := f.warnings[text]; w.count == 1 {
			notes = append(notes, fmt.Sprintf("Line %d: %s.", w.first, text))
		} else {
			notes = append(notes, fmt.Sprintf("Line %d and %d more: %s.", w.first, w.count-1, text))
		}
	}
	if unused != nil {
		notes = append(notes, "These columns are not imported: "+strings.Join(unused, ", ")+".")
	}
	return notes
}
