package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// sampleRows is how far down a heading is looked for.
const sampleRows = 50

// grid hands over each row with its line until use returns false. A row is valid until the next.
type grid func(use func(line int, cells []string) bool) error

// table is a file of rows and columns.
type table struct {
	rows   grid
	layout *layout
	// headingLine is zero if there is no heading. The links start on firstLine.
	headingLine, firstLine int
	// A delimited file has a comma, and a workbook has the rest.
	comma rune
	book  *excelize.File
	sheet string
	// mender may be nil.
	mender *mender
}

var (
	sourceLike  = regexp.MustCompile(`^(https?://)?[^\s/:]+\.[^\s/:]+(:\d+)?(/\S*)?$`)
	errNoColumn = errors.New("this is in no known format, and has no column of URLs; head one URL, or name it with --column url=HEADING, or give the --format")
)

func isURL(cell string) bool {
	scheme, rest, _ := strings.Cut(trim(cell), ":")
	return len(scheme) <= 6 && rest != "" && rest[0] != ' ' && isAmong(scheme, []string{"https", "http", "mailto", "tel", "sms"})
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return trim(cell) != "" })
}

// findTable looks at a grid's first rows for a heading, or failing that for a column of URLs.
func (f *File) findTable(sample grid) (*table, error) {
	var rows [][]string
	var lines []int
	// The sample may end inside a row, and whatever else is wrong shows when the file is read.
	_ = sample(func(line int, cells []string) bool {
		if !isBlank(cells) {
			rows, lines = append(rows, slices.Clone(cells)), append(lines, line)
		}
		return len(rows) < sampleRows
	})
	var best *table
	data := slices.IndexFunc(rows, func(cells []string) bool { return slices.ContainsFunc(cells, isURL) })
	for i, cells := range rows {
		if slices.ContainsFunc(cells, isURL) {
			// A title can have a URL in it too, but not after the heading.
			if best != nil {
				break
			}
			continue
		}
		l := newLayout(f.Format, cells, f.opts.Columns)
		if _, byNumber := strconv.Atoi(f.opts.Columns["url"]); byNumber == nil && i != data-1 {
			continue
		}
		if l.column[fieldURL] >= 0 && (best == nil || l.found > best.layout.found) {
			best = &table{layout: l, headingLine: lines[i], firstLine: lines[i] + 1}
		}
	}
	if best != nil {
		return best, nil
	}
	if data < 0 {
		return nil, errNoColumn
	}
	return f.findByContent(rows, lines, data)
}

// findByContent lays out a table that has no known heading for its URLs, which start in row data.
func (f *File) findByContent(rows [][]string, lines []int, data int) (*table, error) {
	first, width := rows[data], 0
	var urls []int
	for _, cells := range rows[data:] {
		for i, cell := range cells {
			if trim(cell) != "" {
				width = max(width, i+1)
			}
			if isURL(cell) && !slices.Contains(urls, i) {
				urls = append(urls, i)
			}
		}
	}
	// Rows above the first good URL may have bad ones, which must be listed.
	for at := urls[len(urls)-1]; data > 0 && len(rows[data-1]) > at && strings.Contains(rows[data-1][at], ".") && !strings.Contains(trim(rows[data-1][at]), " "); {
		data--
	}
	t, format, chosen := &table{firstLine: lines[data]}, f.Format, f.opts.Columns
	switch {
	case format != nil || chosen["url"] != "":
	case width == 2 && !slices.ContainsFunc(rows[data:], func(cells []string) bool { return !isURL(cells[0]) }) && len(urls) == 2 && data == 0:
		return nil, errors.New("there is no heading to say which URL is the short one; add one, or if it is the first, give --format cloudflare or --column short_url=1 --column url=2")
	case len(first) > 1 && width <= 7 && sourceLike.MatchString(trim(first[0])) && isURL(first[1]) && (data == 0 || len(rows[data-1]) < 2 || isBlank(rows[data-1][1:2])):
		format = named("cloudflare")
	case len(first) == 6 && isURL(first[1]) && isDate(first[3]) && data == 0:
		format = named("yourls")
	}
	headings := make([]string, width)
	switch above := rows[max(data-1, 0)]; {
	case format != nil && format.unheaded != "":
		// Under the wrong separator, each row is one cell.
		if t.layout = newLayout(format, strings.Fields(format.unheaded), chosen); t.layout.column[fieldURL] >= width {
			return nil, errNoColumn
		}
		return t, nil
	case data > 0 && len(above) > urls[0] && trim(above[urls[0]]) != "" && !strings.Contains(above[urls[0]], "."):
		headings, t.headingLine = above, lines[data-1]
	case chosen["url"] == "" && slices.ContainsFunc(rows[data:], func(cells []string) bool {
		return !isBlank(slices.Delete(slices.Clone(cells), min(urls[0], len(cells)), min(urls[0]+1, len(cells))))
	}):
		return nil, fmt.Errorf("there is no heading above line %d to say what the columns are; add one, or number them as in --column url=%d --column alias=%d", lines[data], urls[0]+1, 1+1/(urls[0]+1))
	default:
		for i := range headings {
			headings[i] = fmt.Sprint("column ", i+1)
		}
	}
	if t.layout = newLayout(format, headings, chosen); chosen["url"] != "" {
		return t, nil
	}
	if urls = slices.DeleteFunc(urls, func(i int) bool { return i == t.layout.column[fieldShort] }); len(urls) != 1 {
		return nil, fmt.Errorf("it is not clear which column has the destinations; name it with --column url=HEADING, from %q", headings)
	}
	withURL := map[string]string{"url": strconv.Itoa(urls[0] + 1)}
	for name, heading := range chosen {
		withURL[name] = cmp.Or(withURL[name], heading)
	}
	t.layout = newLayout(format, headings, withURL)
	return t, nil
}

// useTable makes a table the file's.
func (f *File) useTable(t *table) error {
	f.table, f.Format, f.records = t, t.layout.format, t.records
	if f.Format.Name == "sheet" {
		f.note(t.layout.describe())
	}
	return t.layout.check(f.opts.Columns)
}

var asides = regexp.MustCompile("(?i)^(#|```|(grand )?(totals?|sum|summe|gesamt):?$)")

// isAside reports whether a row is a remark, a sum or a row of units, and not a link that lacks its destination.
func isAside(cells []string) bool {
	if slices.ContainsFunc(cells, isURL) {
		return false
	}
	filled := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return trim(cell) == "" })
	return asides.MatchString(trim(filled[0])) || !slices.ContainsFunc(filled, func(cell string) bool { return !strings.ContainsAny(trim(cell)[:1], "([") })
}

func (t *table) records(use func(*record) bool) (fault error) {
	url, headings := t.layout.column[fieldURL], t.layout.headings
	r := &record{layout: t.layout}
	err := t.rows(func(line int, cells []string) bool {
		if *r = (record{line: line, cells: cells, layout: t.layout}); line < t.firstLine || isBlank(cells) {
			return true
		}
		// Pages that were joined repeat the heading.
		if t.headingLine > 0 && url < len(headings) && r.get(fieldURL) == trim(headings[url]) && r.get(fieldURL) != "" {
			if !slices.Equal(slices.DeleteFunc(foldAll(cells), isEmpty), slices.DeleteFunc(foldAll(headings), isEmpty)) {
				fault = fmt.Errorf("line %d starts a table with other headings; put it in a file of its own", line)
			}
			return fault == nil
		}
		if !strings.Contains(r.get(fieldURL), ".") && isAside(cells) || len(cells) == 1 && strings.HasPrefix(cells[0], "#") {
			return true
		}
		if t.mender != nil {
			t.mender.mend(r)
		}
		for i, cell := range r.cells {
			r.cells[i] = cellText(cell)
		}
		return use(r)
	})
	return cmp.Or(fault, err)
}

func isEmpty(text string) bool { return text == "" }
