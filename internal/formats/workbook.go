package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"
)

// openWorkbook takes the sheet that was asked for, or else the only one with links.
func (f *File) openWorkbook() error {
	// Sheets shrink about tenfold, and the margin is for those of repeated rows.
	book, err := excelize.OpenReader(io.NewSectionReader(f.source, 0, f.source.Size()), excelize.Options{UnzipSizeLimit: 16<<20 + 20*f.source.Size(), RawCellValue: true})
	if err != nil {
		return fmt.Errorf("this is not an .xlsx workbook that can be read (%w); unpack it, or save it as .xlsx or CSV", err)
	}
	if props, err := book.GetWorkbookProps(); err == nil && props.Date1904 != nil {
		f.dates.from1904 = *props.Date1904
	}
	var found []*table
	var names []string
	var fault error
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); name != f.opts.Sheet && (f.opts.Sheet != "" || !visible) {
			continue
		}
		t, err := f.findTable(sheetRows(book, name))
		if errors.Is(err, errNoColumn) {
			continue
		}
		if fault, names = cmp.Or(fault, err), append(names, name); err == nil {
			t.rows, t.book, t.sheet = sheetRows(book, name), book, name
			found = append(found, t)
		}
	}
	switch {
	case f.opts.Sheet != "" && !slices.Contains(book.GetSheetList(), f.opts.Sheet):
		fault = fmt.Errorf("--sheet: the workbook has %q", book.GetSheetList())
	case len(names) > 1:
		fault = fmt.Errorf("the sheets %q all have links; choose one at a time with --sheet", names)
	case len(found) == 1:
		if fault = f.useTable(found[0]); fault == nil {
			f.table.mender, fault = f.newMender(f.table)
		}
	default:
		fault = cmp.Or(fault, errNoColumn)
	}
	if fault != nil {
		return errors.Join(fault, book.Close())
	}
	return nil
}

func sheetRows(book *excelize.File, sheet string) grid {
	return func(use func(int, []string) bool) (err error) {
		rows, err := book.Rows(sheet)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, rows.Error(), rows.Close()) }()
		for line := 1; rows.Next(); line++ {
			cells, err := rows.Columns(excelize.Options{RawCellValue: true})
			if err != nil || !use(line, cells) {
				return err
			}
		}
		return nil
	}
}
