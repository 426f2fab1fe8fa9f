package formats

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

const (
	problemHeading = "importproblem"
	maxColumns     = 128
)

// Copy is the file again, with what came of each row beside it. A workbook stays one, and any other file becomes CSV.
type Copy struct {
	table *table
	out   io.Writer
	rows  *csv.Writer
	// shortColumn and problemColumn are where the outcome goes.
	shortColumn, problemColumn int

	// next reads a delimited file in step with the outcomes.
	next  func() (int, []string, bool)
	stop  func()
	line  int
	cells []string
	err   error
}

// IsWorkbook reports whether the file, and so its copy, is an .xlsx file.
func (f *File) IsWorkbook() bool { return f.table != nil && f.table.book != nil }

// NewCopy starts a copy on w.
func (f *File) NewCopy(w io.Writer) *Copy {
	c := &Copy{table: f.table, out: w, rows: csv.NewWriter(w)}
	t := c.table
	if t == nil {
		c.write([]string{"line", "long_url", "Short URL", "Import problem"})
		return c
	}
	// A copy that is imported again keeps its two columns, and so does a sheet that has an empty one ready.
	folded := foldAll(t.layout.headings)
	// The outcome takes the first columns after the links' that are wholly empty. The last that is used could be very far out.
	used, free := map[int]bool{}, slices.Max(t.layout.column[:])+1
	if t.book == nil {
		free = len(folded)
	} else {
		c.err = t.rows(func(_ int, cells []string) bool {
			for i, cell := range cells[:min(len(cells), maxColumns)] {
				used[i] = used[i] || cell != ""
			}
			return true
		})
	}
	place := func(heading string) int {
		if i := slices.Index(folded, heading); i >= 0 && t.layout.format.Name == "sheet" && (i == t.layout.column[fieldShort] || heading == problemHeading) {
			return i
		}
		for used[free] {
			free++
		}
		used[free] = true
		return free
	}
	if c.shortColumn, c.problemColumn = place("shorturl"), place(problemHeading); t.book != nil && max(c.shortColumn, c.problemColumn) >= maxColumns {
		c.fail(fmt.Errorf("a workbook can be written back only if it has under %d columns", maxColumns))
	}
	if t.book == nil {
		// Excel takes a file for UTF-8 only if it has the mark, which other programs trip over.
		if start, _ := io.ReadAll(io.NewSectionReader(f.source, 0, 3)); f.opts.Encoding != "" || !utf8.Valid(start) || bytes.Equal(start, []byte("\ufeff")) {
			_, c.err = io.WriteString(w, "\ufeff")
		}
		if c.rows.Comma = t.comma; len(folded) == 1 {
			c.rows.Comma = ','
		}
		c.next, c.stop = iter.Pull2(func(yield func(int, []string) bool) { c.fail(t.rows(yield)) })
	}
	if t.headingLine > 0 {
		c.Add(&Row{Line: t.headingLine, Refusal: "Import problem"}, "Short URL")
	} else if t.book == nil {
		c.write(c.newHeading())
	}
	return c
}

// newHeading is for a file that has none, whose copy could otherwise be read the wrong way round.
func (c *Copy) newHeading() []string {
	l := c.table.layout
	heading := append(slices.Clone(l.headings), make([]string, max(c.problemColumn+1-len(l.headings), 0))...)
	for name, f := range choosable {
		if l.column[f] >= 0 && l.format.unheaded == "" {
			heading[l.column[f]] = name
		}
	}
	heading[c.shortColumn], heading[c.problemColumn] = "Short URL", "Import problem"
	return heading
}

func (c *Copy) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *Copy) write(cells []string) { c.fail(c.rows.Write(cells)) }

// Add puts a row's short URL, or its refusal, beside it. Rows must come in order.
func (c *Copy) Add(r *Row, shortURL string) {
	switch t := c.table; {
	case c.err != nil:
	case t == nil:
		c.write([]string{strconv.Itoa(r.Line), Shield(r.LongURL), shortURL, Shield(r.Refusal)})
	case t.book != nil:
		short, _ := excelize.CoordinatesToCellName(c.shortColumn+1, r.Line) // Both are within a sheet's bounds.
		problem, _ := excelize.CoordinatesToCellName(c.problemColumn+1, r.Line)
		had, err := t.book.GetCellValue(t.sheet, short)
		c.fail(errors.Join(err, t.book.SetCellStr(t.sheet, short, cmp.Or(had, shortURL)), t.book.SetCellStr(t.sheet, problem, r.Refusal)))
	default:
		if c.line < r.Line {
			c.advance(r.Line)
			// A row with too many cells keeps them, after the outcome.
			width := len(t.layout.headings)
			c.cells = append(c.cells, make([]string, max(width-len(c.cells), 0))...)
			c.cells = slices.Insert(c.cells, width, make([]string, max(c.shortColumn, c.problemColumn, width-1)+1-width)...)
		}
		c.cells[c.shortColumn], c.cells[c.problemColumn] = cmp.Or(c.cells[c.shortColumn], shortURL), Shield(r.Refusal)
	}
}

// advance writes the rows before a line, and holds that line's. Cells that a spreadsheet would run stay text.
func (c *Copy) advance(line int) {
	for more := true; more && c.line < line; {
		if c.cells != nil {
			c.write(c.cells)
		}
		var cells []string
		c.line, cells, more = c.next()
		c.cells = nil
		for _, cell := range cells {
			if _, isText := strconv.ParseFloat(cell, 64); isText != nil && cellText(cell) == unshield(cell) {
				cell = Shield(unshield(cell))
			}
			c.cells = append(c.cells, cell)
		}
	}
}

// Close writes the rest.
func (c *Copy) Close() error {
	if c.table != nil && c.table.book != nil {
		if t := c.table; t.headingLine == 0 && c.err == nil {
			c.fail(errors.Join(t.book.InsertRows(t.sheet, 1, 1), t.book.SetSheetRow(t.sheet, "A1", new(c.newHeading()))))
		}
		return cmp.Or(c.err, c.table.book.Write(c.out))
	}
	if c.next != nil {
		c.advance(1 << 62)
		c.stop()
	}
	c.rows.Flush()
	return cmp.Or(c.err, c.rows.Error())
}
