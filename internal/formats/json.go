package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidwall/gjson"
)

var (
	// lists are the names under which an answer has its links, and groups those under which a link has more fields.
	lists  = []string{"data", "links", "items", "urls", "results", "shortUrls"}
	groups = []string{"meta", "visitsSummary"}
	// totals and morePages are where an answer says how long the whole list is, or that it goes on.
	totals    = []string{"total", "count", "pagination.totalItems", "pagination.total", "stats.total_links"}
	morePages = []string{"next_cursor", "pagination.next"}

	errStop = errors.New("no more rows are wanted")
)

// jsonReader reads a list, lines of JSON, or an API's answers, one link at a time.
type jsonReader struct {
	*json.Decoder
	file   *File
	text   *lineCounter
	use    func(*record) bool
	record record
	names  []string
}

func (f *File) readJSON(use func(*record) bool) error {
	text := &lineCounter{bounded: bounded{Reader: f.text()}, line: 1}
	r := &jsonReader{Decoder: json.NewDecoder(text), file: f, text: text, use: use}
	var err error
	// Once the first value has been a link, the rest are, and need not be taken apart token by token.
	for isLines := false; err == nil && r.More(); {
		if isLines {
			err = r.next()
		} else {
			isLines, err = r.value(0)
		}
	}
	if err == nil {
		if _, err = r.Token(); errors.Is(err, io.EOF) {
			return nil
		}
	}
	switch {
	case errors.Is(err, errStop):
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too early; is the file cut short?")
	}
	return fmt.Errorf("line %d: not JSON that can be read: %w", text.lineAt(r.InputOffset()), err)
}

// value reads a list of links, an object that has one, or an object that is a link.
func (r *jsonReader) value(depth int) (isLink bool, err error) {
	open, err := r.Token()
	line, rest, hasList := r.text.lineAt(r.InputOffset()), []byte("{"), open == json.Delim('[')
	if _, nests := open.(json.Delim); !nests {
		return false, err
	}
	for err == nil && r.More() {
		var name json.Token
		if open == json.Delim('{') {
			name, err = r.Token()
		}
		var raw json.RawMessage
		switch key, _ := name.(string); {
		case err != nil:
		case name == nil, depth > 0 && len(key) > 5 && key[:5] == "link_":
			hasList, err = true, r.next()
		case depth < 3 && slices.Contains(lists, key):
			hasList = true
			_, err = r.value(depth + 1)
		default:
			err = r.Decode(&raw)
			quoted, _ := json.Marshal(key) // Text always has a form in JSON.
			rest = append(append(append(append(rest, quoted...), ':'), raw...), ',')
		}
	}
	if err == nil {
		_, err = r.Token()
	}
	if err != nil {
		return false, err
	}
	object := gjson.Parse(string(bytes.TrimSuffix(rest, []byte(","))) + "}")
	// YOURLS leaves out its list when that is empty.
	if !hasList && depth == 0 && !object.Get("stats.total_links").Exists() {
		return true, r.link(line, object)
	}
	for _, path := range totals {
		r.file.stated = max(r.file.stated, int(object.Get(path).Int()))
	}
	if object.Get("list_complete").Type == gjson.False || slices.ContainsFunc(morePages, func(path string) bool { return object.Get(path).Str != "" }) {
		r.file.note("This file is one page of a longer list; import the other pages too.")
	}
	return false, nil
}

func (r *jsonReader) next() error {
	var raw json.RawMessage
	if err := r.Decode(&raw); err != nil {
		return err
	}
	return r.link(r.text.lineAt(r.InputOffset()-int64(len(raw))), gjson.Parse(string(raw)))
}

func (r *jsonReader) link(line int, object gjson.Result) error {
	rec, f := &r.record, r.file
	r.text.taken, r.names, rec.cells, rec.line = 0, r.names[:0], rec.cells[:0], line
	var add func(prefix string, object gjson.Result)
	add = func(prefix string, object gjson.Result) {
		object.ForEach(func(key, value gjson.Result) bool {
			text := value.Raw
			if value.Type == gjson.String || value.Type == gjson.Null {
				text = value.Str
			}
			if r.names, rec.cells = append(r.names, prefix+key.Str), append(rec.cells, text); prefix == "" && slices.Contains(groups, key.Str) && value.IsObject() {
				add(key.Str+".", value)
			}
			return true
		})
	}
	add("", object)
	if rec.layout == nil || !slices.Equal(r.names, rec.layout.headings) {
		rec.layout = newLayout(f.Format, r.names, f.opts.Columns)
		if f.Format == nil && rec.layout.column[fieldURL] < 0 {
			return fmt.Errorf("%w; the first object has %.20q", errNoColumn, r.names[:min(len(r.names), 20)])
		}
		f.Format = rec.layout.format
	}
	if !r.use(rec) {
		return errStop
	}
	return nil
}

// lineCounter tells the line of an offset in what has been read through it. The offsets must not fall.
type lineCounter struct {
	bounded
	read int64
	line int
	// ends are the offsets of the line ends that have not been passed yet.
	ends []int64
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.bounded.Read(p)
	for line := range bytes.Lines(p[:n]) {
		if c.read += int64(len(line)); line[len(line)-1] == '\n' {
			c.ends = append(c.ends, c.read)
		}
	}
	return n, err
}

func (c *lineCounter) lineAt(offset int64) int {
	for len(c.ends) > 0 && c.ends[0] <= offset {
		c.line, c.ends = c.line+1, c.ends[1:]
	}
	return c.line
}
