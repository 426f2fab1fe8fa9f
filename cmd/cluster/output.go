package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// printable spells out the characters by which users' text could drive the terminal or fake a line.
func printable(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// printTable prints rows in aligned columns.
func printTable(rows [][]any) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(fmt.Sprint(cell))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // As with any print, there is nobody to tell.
}

func printJSON(v any) error {
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(v)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// say writes a line of progress.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

// newBar shows progress towards total, which is -1 if it is not known. Away from a terminal it prints a line now and then.
func newBar(title string, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		options = append(options, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	} else {
		say("%s…", title)
		options = append(options, progressbar.OptionSetWriter(&lines{last: time.Now()}), progressbar.OptionThrottle(time.Second))
	}
	if total == 0 {
		total = -1
	}
	return progressbar.NewOptions64(total, append(options, progressbar.OptionSetDescription(title), progressbar.OptionSetSpinnerChangeInterval(0))...)
}

// lines turns a bar's redrawing into a log.
type lines struct{ last time.Time }

func (l *lines) Write(p []byte) (int, error) {
	if line := strings.TrimSpace(string(p)); line != "" && time.Since(l.last) > 5*time.Second {
		l.last = time.Now()
		say("%s", line)
	}
	return len(p), nil
}
