// Package hostlist reads the files in which lists of hosts are passed around.
//
// Invariant: a line is understood or reported, never passed over in silence, unless it is empty, a comment or a heading.
package hostlist

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hopring/internal/link"
)

const maxFile = 64 << 20

var (
	// A # within a word starts no remark: an ad blocker's example.org##.banner does not mean the whole site.
	remark  = regexp.MustCompile(`(^|\s)#.*`)
	lineEnd = regexp.MustCompile(`\r\n?|\n`)
	// own are what every hosts file says about the machine itself.
	own = []string{"localhost", "localhost.localdomain", "local", "broadcasthost", "0.0.0.0"}
)

// Entry returns the host in one entry: a host, a URL, *.host, or an ad blocker's ||host^.
func Entry(text string) (string, error) {
	// A URL can have a host that the blocklist would refuse, so that is checked like any other.
	text = cmp.Or(link.Host(text), strings.TrimSuffix(strings.TrimPrefix(text, "||"), "^"))
	return link.ParseHost(strings.TrimPrefix(strings.TrimPrefix(text, "*"), "."))
}

// Read returns the hosts of a file with one entry a line, of a sheet's column of hosts or else its first, or of a hosts file.
func Read(file io.Reader) (hosts []string, err error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFile+1))
	if err != nil || len(content) > maxFile {
		return nil, cmp.Or(err, fmt.Errorf("the file is over the limit of %d MB", maxFile>>20))
	}
	lines := lineEnd.Split(string(content), -1)
	cells, isSheet, err := sheetCells(lines)
	if err != nil {
		return nil, err
	}
	for i := 0; !isSheet && i < len(lines); i++ {
		for _, text := range entries(lines[i]) {
			cells = append(cells, cell{text, i + 1})
		}
	}
	for _, c := range cells {
		host, err := parse(c.text)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w; start the line with # if it is a remark", c.line, err)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// cell is a text that should be a host, and where it stands.
type cell struct {
	text string
	line int
}

// parse is Entry for a file, where a bare word is far likelier to be a title than a whole top-level domain.
func parse(text string) (string, error) {
	host, err := Entry(text)
	if err == nil && !strings.ContainsAny(text, ".:") {
		err = fmt.Errorf("%q has no dot; to block all under it, write .%s", text, host)
	}
	return host, err
}

func entries(line string) []string {
	line = strings.TrimSpace(remark.ReplaceAllString(line, ""))
	if words := strings.Fields(line); len(words) > 1 {
		if address, err := netip.ParseAddr(words[0]); err == nil && !address.IsGlobalUnicast() {
			return slices.DeleteFunc(words[1:], func(w string) bool { return slices.Contains(own, w) || strings.HasPrefix(w, "ip6-") })
		}
	}
	cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;\t\"", r) })
	if len(cells) == 0 || strings.HasPrefix(line, "!") || strings.HasPrefix(line, "[Adblock") {
		return nil
	}
	// Several hosts on a line are a list; anything else after the first is about it.
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	if slices.ContainsFunc(cells[1:], func(cell string) bool {
		_, err := link.ParseHost(cell)
		return err != nil || !strings.Contains(cell, ".")
	}) {
		return cells[:1]
	}
	return cells
}
