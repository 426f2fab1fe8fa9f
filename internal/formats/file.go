package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A static program cannot count on the system's.

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	// sampleSize is how much of a file tells its format.
	sampleSize = 256 << 10
	// maxRecord is above the largest link that there can be.
	maxRecord = 4 << 20
)

// Options settle what a file leaves open. All may be empty.
type Options struct {
	Format string
	// Columns gives fields their headings or numbers; an empty one leaves the field out.
	Columns map[string]string
	// DateOrder is dmy or mdy.
	DateOrder, Timezone, Encoding, Sheet string
}

// File is a list of links that can be read any number of times.
type File struct {
	// Format is known once a row has been read.
	Format *Format
	source *io.SectionReader
	opts   Options
	// records hands over each record until use returns false.
	records func(use func(*record) bool) error
	// table is nil unless the file has rows and columns.
	table   *table
	decoder func() transform.Transformer
	dates   dates
	notes   []string
	// warnings has the lines that each remark is about.
	warnings map[string]*tally
	// stated is how many links the file says that the whole list has.
	stated int
}

var (
	startsJSON  = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[{\]])`)
	startsNginx = regexp.MustCompile(`(?m)^\s*map\s+\S+\s+\$\S+\s*\{|\A(\s*#.*)*\s*(hostnames;|("[^"]*"|[^\s,;"]+)[ \t\n]+("[^"]*"|'[^']*'|[^\s;]+)\s*;\s*(#.*)?$)`)
	startsRules = regexp.MustCompile(`\A(\s*#.*)*\s*(/|https?://[^\s/]+/)[^\s,;]*[ \t]+(\S+=:\S+[ \t]+)*(/|https?://)`)
)

// Open finds out what a file is. It must be closed.
func Open(source io.ReaderAt, size int64, opts Options) (*File, error) {
	f := &File{source: io.NewSectionReader(source, 0, size), opts: opts, warnings: map[string]*tally{}}
	if err := f.applyOptions(); err != nil {
		return nil, err
	}
	magic := make([]byte, 4)
	_, _ = f.source.ReadAt(magic, 0) // A shorter file is none of these.
	switch {
	case string(magic) == "PK\x03\x04":
		return f, f.openWorkbook()
	case string(magic) == "\xd0\xcf\x11\xe0":
		return nil, errors.New("this is an old or encrypted Excel file; save it as .xlsx without a password, or as CSV")
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return nil, errors.New("this file is compressed; unpack it first")
	}
	sample, err := io.ReadAll(io.LimitReader(f.text(), sampleSize))
	if bytes.Contains(sample, []byte("\r")) && !bytes.Contains(sample, []byte("\n")) {
		decoder := f.decoder
		f.decoder = func() transform.Transformer { return transform.Chain(decoder(), runes.Map(returnToNewline)) }
		sample = bytes.Map(returnToNewline, sample)
	}
	if err != nil {
		return nil, err
	}
	return f, f.chooseReader(strings.ReplaceAll(string(sample), "\r\n", "\n"))
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// Check refuses options that no file could be read with.
func (o Options) Check() error { return (&File{opts: o}).applyOptions() }

func (f *File) applyOptions() (err error) {
	o := f.opts
	// The others name a kind of file, which tells itself apart.
	if f.Format = named(strings.ToLower(o.Format)); f.Format == nil && !slices.Contains([]string{"", "csv", "tsv", "xlsx", "json", "jsonl"}, strings.ToLower(o.Format)) {
		return fmt.Errorf("--format: %q is none of %s", o.Format, strings.Join(Names(), ", "))
	}
	for name := range o.Columns {
		if _, known := choosable[name]; !known {
			return fmt.Errorf("--column: %q is none of %s", name, strings.Join(slices.Sorted(maps.Keys(choosable)), ", "))
		}
	}
	if f.dates.order = o.DateOrder; o.DateOrder != "" && o.DateOrder != "dmy" && o.DateOrder != "mdy" {
		return fmt.Errorf("--date-order takes dmy or mdy, not %q", o.DateOrder)
	}
	if f.dates.zone, err = time.LoadLocation(o.Timezone); err != nil {
		return fmt.Errorf("--timezone: %q is not a zone such as Europe/Berlin", o.Timezone)
	}
	// Left as it is, text that is not UTF-8 shows, and is refused with its line.
	f.decoder = func() transform.Transformer { return unicode.BOMOverride(transform.Nop) }
	if o.Encoding != "" {
		encoding, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return fmt.Errorf("--encoding: %q is not one such as windows-1252", o.Encoding)
		}
		f.decoder = func() transform.Transformer { return unicode.BOMOverride(encoding.NewDecoder()) }
	}
	return nil
}

func (f *File) chooseReader(sample string) error {
	is := func(name string, pattern *regexp.Regexp) bool {
		if f.Format == nil && pattern.MatchString(sample) {
			f.Format = named(name)
		}
		return f.Format == named(name)
	}
	switch {
	case strings.TrimSpace(sample) == "":
		return errors.New("the file is empty")
	case strings.Contains(sample, "\x00"):
		return errors.New("this is not text, or is UTF-16 without its mark; save it as UTF-8, or give --encoding utf-16le")
	case startsJSON.MatchString(sample):
		f.records = f.readJSON
	case is("nginx", startsNginx):
		f.records = f.readNginx
	case is("netlify", startsRules):
		f.records = f.readNetlify
	default:
		return f.openDelimited(sample)
	}
	return nil
}

// text returns the file in UTF-8, from its start.
func (f *File) text() io.Reader {
	return transform.NewReader(bufio.NewReaderSize(io.NewSectionReader(f.source, 0, f.source.Size()), 64<<10), f.decoder())
}

// Close releases what a workbook holds.
func (f *File) Close() error {
	if f.table == nil || f.table.book == nil {
		return nil
	}
	return f.table.book.Close()
}

// Survey reads the file for the first time. An error means that it is broken or ambiguous, and that none of it should
// be used. The rows' dates may be wrong, since only the whole file tells the order of day and month.
func (f *File) Survey(use func(*Row)) error {
	count := 0
	err := f.read(true, func(r *Row) bool {
		count++
		use(r)
		return true
	})
	if f.Format = cmp.Or(f.Format, named("sheet")); f.stated > count {
		f.note(fmt.Sprintf("This file has %d of %d links, so it is one page of a longer list; import the other pages too.", count, f.stated))
	}
	if f.note(f.Format.note); f.table != nil {
		f.note(f.Format.tableNote)
	}
	return cmp.Or(err, f.dates.settle())
}

// Rows reads the file after Survey, until use returns false.
func (f *File) Rows(use func(*Row) bool) error { return f.read(false, use) }

func (f *File) read(surveying bool, use func(*Row) bool) (fault error) {
	err := f.records(func(r *record) bool {
		c := conversion{record: r, file: f, surveying: surveying}
		rows := c.rows()
		fault = c.fatal
		return fault == nil && !slices.ContainsFunc(rows, func(r *Row) bool { return !use(r) })
	})
	return cmp.Or(fault, err)
}

// bounded refuses to read on when one record has grown too long. Its user resets it after each.
type bounded struct {
	io.Reader
	taken int
}

var errTooLong = fmt.Errorf("a row is over the limit of %d MB; is a quote not closed?", maxRecord>>20)

func (b *bounded) Read(p []byte) (int, error) {
	if b.taken > maxRecord {
		return 0, errTooLong
	}
	n, err := b.Reader.Read(p[:min(len(p), 64<<10)])
	b.taken += n
	return n, err
}
