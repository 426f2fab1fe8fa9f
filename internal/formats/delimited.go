package formats

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
)

func delimited(open func() io.Reader, comma rune) grid {
	return func(use func(int, []string) bool) error {
		text := &bounded{Reader: open()}
		reader := func(text io.Reader, lazy bool) *csv.Reader {
			rows := csv.NewReader(text)
			rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord, rows.LazyQuotes, rows.TrimLeadingSpace = comma, -1, true, lazy, comma != '\t'
			return rows
		}
		rows, strict := reader(text, true), sync.OnceValue(func() *csv.Reader { return reader(open(), false) })
		for line := 0; ; text.taken = 0 {
			cells, err := rows.Read()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return fmt.Errorf("after line %d: %w", line, err)
			}
			// Stray quotes are let pass, so one that is never closed would take the rows after it into its cell.
			if line, _ = rows.FieldPos(0); slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) && !isWellQuoted(strict(), line) {
				return fmt.Errorf("line %d: a quote is not closed, so the rows after it cannot be told apart", line)
			}
			if !use(line, cells) {
				return nil
			}
		}
	}
}

// isWellQuoted reads on, by the rules, to the row that starts on a line.
func isWellQuoted(rows *csv.Reader, line int) bool {
	for {
		_, err := rows.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok && fault.StartLine < line {
			continue
		}
		if err != nil {
			return false
		}
		if at, _ := rows.FieldPos(0); at >= line {
			return at == line
		}
	}
}

// openDelimited takes the separator under which most of the file makes sense.
func (f *File) openDelimited(sample string) error {
	var best *table
	var fault error
	// A tab is first because a file of one column has none, whatever its URLs have.
	for _, comma := range "\t,;|" {
		t, err := f.findTable(delimited(func() io.Reader { return strings.NewReader(sample) }, comma))
		if err != nil && (fault == nil || errors.Is(fault, errNoColumn)) {
			fault = err
		}
		if err == nil && (best == nil || t.score() > best.score()) {
			best, t.comma = t, comma
		}
	}
	// With no heading, only separators on every line show that there is more than a list of URLs.
	if best == nil || fault != nil && !errors.Is(fault, errNoColumn) && len(best.layout.headings) == 1 && isEvenlySeparated(sample, best.firstLine) {
		return fault
	}
	best.rows = delimited(f.text, best.comma)
	return f.useTable(best)
}

func (t *table) score() int { return 1000*t.layout.found + len(t.layout.headings) }

func isEvenlySeparated(sample string, firstLine int) bool {
	lines := strings.SplitN(sample, "\n", firstLine+sampleRows)
	lines = slices.DeleteFunc(lines[min(firstLine-1, len(lines)):], func(line string) bool { return trim(line) == "" })
	return strings.ContainsFunc(",;|", func(comma rune) bool {
		return !slices.ContainsFunc(lines, func(line string) bool { return !strings.ContainsRune(line, comma) })
	})
}
