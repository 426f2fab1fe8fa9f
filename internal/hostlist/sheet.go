package hostlist

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

// maxTitle is how many lines may come before a sheet's heading.
const maxTitle = 10

var headings = []string{"host", "hosts", "hostname", "domain", "domains", "url", "urls"}

// sheetCells returns the column of a sheet that is headed like one of hosts, or false if there is no such heading.
func sheetCells(lines []string) (cells []cell, found bool, err error) {
	for top, line := range lines[:min(len(lines), maxTitle)] {
		if _, err := parse(line); err == nil {
			break // The hosts have begun.
		}
		for _, comma := range ",;\t|" {
			rows := csv.NewReader(strings.NewReader(strings.Join(lines[top:], "\n")))
			rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes = comma, -1, true
			head, _ := rows.Read() // What cannot be read is no heading.
			column := slices.IndexFunc(head, func(name string) bool { return slices.Contains(headings, strings.ToLower(strings.Trim(name, ` "`))) })
			if column >= 0 && line != "" {
				cells, err = readColumn(rows, column, top)
				return cells, true, err
			}
		}
	}
	return nil, false, nil
}

func readColumn(rows *csv.Reader, column, linesAbove int) (cells []cell, err error) {
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return cells, nil
		}
		if err != nil {
			return nil, err
		}
		if column >= len(row) {
			continue
		}
		if text := strings.Trim(remark.ReplaceAllString(row[column], ""), " \t\u00a0\""); text != "" {
			line, _ := rows.FieldPos(column)
			cells = append(cells, cell{text, linesAbove + line})
		}
	}
}
