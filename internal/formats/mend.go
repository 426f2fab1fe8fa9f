package formats

import (
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	// maxWhole is the size of the largest workbook that is loaded whole, which reading more than its values takes.
	maxWhole = 2 << 20
	// maxHyperlinks bounds their lookups, each of which goes through them all.
	maxHyperlinks = 2000
)

// mender gives a workbook's rows what a person sees in them, and their stored values lack.
type mender struct {
	*table
	// merged has, for each column, the ranges that cover it.
	merged map[int][]span
	linked map[string]bool
}

type span struct {
	first, last int
	value       string
}

func (f *File) newMender(t *table) (*mender, error) {
	if f.source.Size() > maxWhole {
		f.note(fmt.Sprintf("The workbook is over %d MB, so only its values are read, and not merged cells, number formats or hyperlinks.", maxWhole>>20))
		return nil, nil
	}
	m := &mender{table: t, merged: map[int][]span{}, linked: map[string]bool{}}
	ranges, err := t.book.GetMergeCells(t.sheet, true)
	if err != nil {
		return nil, err
	}
	for _, r := range ranges {
		column, first, _ := excelize.CellNameToCoordinates(r.GetStartAxis()) // The library has written these.
		_, last, _ := excelize.CellNameToCoordinates(r.GetEndAxis())
		value, err := t.book.GetCellValue(t.sheet, r.GetStartAxis(), excelize.Options{RawCellValue: true})
		if m.merged[column-1] = append(m.merged[column-1], span{first, last, value}); err != nil {
			return nil, err
		}
	}
	cells, err := t.book.GetHyperLinkCells(t.sheet, "External")
	if len(cells) > maxHyperlinks {
		f.note("The sheet has too many hyperlinks to follow, so their text is what is imported.")
		cells = nil
	}
	for _, cell := range cells {
		m.linked[cell] = true
	}
	return m, err
}

// mend completes a record. A cell that cannot be read is left as it is.
func (m *mender) mend(r *record) {
	for f, column := range m.layout.column {
		if column < 0 {
			continue
		}
		if column >= len(r.cells) {
			r.cells = append(r.cells, make([]string, column+1-len(r.cells))...)
		}
		cell := &r.cells[column]
		name, _ := excelize.CoordinatesToCellName(column+1, r.line)
		for _, s := range m.merged[column] {
			if s.first < r.line && r.line <= s.last {
				*cell = s.value
			}
		}
		switch {
		case field(f) == fieldURL && m.linked[name]:
			if _, target, _ := m.book.GetCellHyperLink(m.sheet, name); !isURL(*cell) && isURL(target) {
				*cell = target
			} else if shown, _, _ := strings.Cut(trim(*cell), "#"); strings.TrimSuffix(target, "/") != strings.TrimSuffix(shown, "/") && target != trim(*cell) {
				r.remark = "the cell's hyperlink differs from its text, and the text is what is imported"
			}
		case field(f) == fieldAlias && numberPattern.MatchString(*cell):
			if shown, _ := m.book.GetCellValue(m.sheet, name, excelize.Options{}); numberPattern.MatchString(shown) {
				*cell = shown
			} else {
				r.refusal = fmt.Sprintf("a spreadsheet has turned its code into %s; make the column text, and put the code back", shown)
			}
		case *cell == "":
			// One that has been worked out and is empty has the type of a text.
			formula, _ := m.book.GetCellFormula(m.sheet, name)
			if kind, _ := m.book.GetCellType(m.sheet, name); formula != "" && kind != excelize.CellTypeFormula {
				r.refusal = name + " has a formula that was never worked out; open the workbook, and save it again"
			}
		}
	}
}
