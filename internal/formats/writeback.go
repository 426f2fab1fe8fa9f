package formats

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

const problemHeading = "importproblem"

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
	width := len(folded)
	if t.book != nil {
		// Nothing may be written over, and a workbook's cells can lie beyond its heading.
		c.err = t.rows(func(_ int, cells []string) bool { width = max(width, len(cells)); return true })
	}
	place := func(heading string) int {
		if i := slices.Index(folded, heading); i >= 0 && t.layout.format.Name == "sheet" && (i == t.layout.column[fieldShort] || heading == problemHeading) {
			return i
		}
		width++
		return width - 1
	}
	c.shortColumn, c.problemColumn = place("shorturl"), place(problemHeading)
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
	}
	return c
}

func (c *Copy) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *Copy) write(cells []string) { c.fail(c.rows.Write(cells)) }

// Add puts a row's short URL, or its refusal, beside it. Rows must come in order.
func (c *Copy) Add(r *Row, shortURL string) {
	switch t := c.table; {
	case t == nil:
		c.write([]string{strconv.Itoa(r.Line), Shield(r.LongURL), shortURL, Shield(r.Refusal)})
	case t.book != nil:
		for column, text := range map[int]string{c.shortColumn: shortURL, c.problemColumn: r.Refusal} {
			if cell, err := excelize.CoordinatesToCellName(column+1, r.Line); err != nil || text != "" || column == c.problemColumn {
				c.fail(errors.Join(err, t.book.SetCellStr(t.sheet, cell, text)))
			}
		}
	default:
		if c.line < r.Line {
			c.advance(r.Line)
			// A row with too many cells keeps them, after the outcome.
			width := len(t.layout.headings)
			c.cells = append(c.cells, make([]string, max(width-len(c.cells), 0))...)
			c.cells = slices.Insert(c.cells, width, make([]string, max(c.shortColumn, c.problemColumn, width-1)+1-width)...)
		}
		c.cells[c.shortColumn], c.cells[c.problemColumn] = cmp.Or(shortURL, c.cells[c.shortColumn]), Shield(r.Refusal)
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
			if _, isText := strconv.ParseFloat(cell, 64); isText != nil {
				cell = Shield(unshield(cell))
			}
			c.cells = append(c.cells, cell)
		}
	}
}

// Close writes the rest.
func (c *Copy) Close() error {
	if c.table != nil && c.table.book != nil {
		return cmp.Or(c.err, c.table.book.Write(c.out))
	}
	if c.next != nil {
		c.advance(1 << 62)
		c.stop()
	}
	c.rows.Flush()
	return cmp.Or(c.err, c.rows.Error())
}
