package formats

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// ruleHeadings are the columns that a web server's rules are read into.
var ruleHeadings = []string{"from", "to", "status"}

var netlifyPattern = regexp.MustCompile(`\*|/:[A-Za-z]`)

func (f *File) readNetlify(use func(*record) bool) error {
	r, lines := &record{layout: newLayout(f.Format, ruleHeadings, nil)}, bufio.NewScanner(f.text())
	lines.Buffer(nil, maxRecord)
	// The first rule for a path wins, so after one that is no redirect, the later ones never applied.
	closed := map[string]int{}
	for lines.Scan() {
		words := strings.Fields(trim(lines.Text()))
		if remark := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' }); remark >= 0 {
			words = words[:remark]
		}
		if r.line++; len(words) == 0 {
			continue
		}
		extra := len(words) - 3
		words = append(words, "", "")
		r.cells, r.refusal = []string{words[0], words[1], strings.TrimSuffix(words[2], "!")}, ""
		switch {
		case netlifyPattern.MatchString(words[0]):
			r.refusal = "it is a pattern, and a link has one code"
		case strings.Contains(words[1], "=") && !isURL(words[1]) && !strings.HasPrefix(words[1], "/"):
			r.cells[2], r.refusal = "", "it matches only a certain query"
		case extra > 0 || strings.Contains(words[2], "="):
			r.cells[2], r.refusal = "", "it has a condition, which a link would drop"
		case closed[strings.TrimSuffix(words[0], "/")] > 0:
			r.refusal = fmt.Sprintf("the rule on line %d comes first for this path", closed[strings.TrimSuffix(words[0], "/")])
		case words[2] != "" && words[2][0] != '3':
			closed[strings.TrimSuffix(words[0], "/")] = r.line
		}
		if !use(r) {
			return nil
		}
	}
	return lines.Err()
}

var nginxVariable = regexp.MustCompile(`\$[\w{]`)

func (f *File) readNginx(use func(*record) bool) error {
	r, words := &record{layout: newLayout(f.Format, ruleHeadings, nil)}, &nginxWords{text: &bounded{Reader: f.text()}, line: 1}
	words.in = bufio.NewReader(words.text)
	// An included file has entries with no block around them.
	inMap := []bool{true}
	for {
		statement, line, end, err := words.statement()
		switch {
		case errors.Is(err, io.EOF) && len(inMap) == 1 && len(statement) == 0:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("line %d: a ; or a } or a quote is missing; is the file cut short?", line)
		case err != nil:
			return err
		case end == '{':
			isMap := len(statement) == 3 && statement[0] == "map"
			if isMap && !strings.HasSuffix(statement[1], "uri") {
				f.note(fmt.Sprintf("The map on line %d is not of addresses, and is not imported.", line))
			}
			inMap = append(inMap, isMap && strings.HasSuffix(statement[1], "uri"))
			continue
		case end == '}' && (len(inMap) == 1 || len(statement) > 0):
			return fmt.Errorf("line %d: a ; or a { is missing", line)
		case end == '}':
			inMap = inMap[:len(inMap)-1]
			continue
		case len(statement) > 1 && (statement[0] == "rewrite" || statement[0] == "return" && isURL(statement[len(statement)-1])):
			f.note("Only maps are imported, and not the file's rewrite and return rules.")
			continue
		case !inMap[len(inMap)-1] || len(statement) < 2 || len(inMap) == 1 && !strings.ContainsAny(statement[0], "/~.") && !isURL(statement[1]) && statement[0] != "include":
			continue
		}
		r.line, r.cells, r.refusal = line, []string{strings.TrimPrefix(statement[0], `\`), statement[1]}, ""
		switch key := statement[0]; {
		case key == "default":
			if statement[1] != "" && statement[1] != "0" {
				f.note("The map's default is not imported; `hopring domains update --not-found` does the same.")
			}
			continue
		case key == "include":
			f.note(fmt.Sprintf("The map includes %s; import that too.", statement[1]))
			continue
		case len(statement) > 2:
			r.refusal = "it has more than a key and a value; is a ; missing?"
		case strings.HasPrefix(key, "~"):
			r.refusal = "it is a pattern, and a link has one code"
		case nginxVariable.MatchString(statement[1]):
			r.refusal = "its destination has a variable"
		}
		if !use(r) {
			return nil
		}
	}
}

// nginxWords splits a configuration as nginx does.
type nginxWords struct {
	text *bounded
	in   *bufio.Reader
	line int
}

func (w *nginxWords) next() (byte, error) {
	c, err := w.in.ReadByte()
	if c == '\n' {
		w.line++
	}
	return c, err
}

// statement returns the words up to the next ; or brace, the line of the first, and which of them it was.
func (w *nginxWords) statement() (words []string, line int, end byte, err error) {
	for w.text.taken = 0; ; {
		c, err := w.next()
		if len(words) == 0 {
			line = w.line
		}
		switch {
		case err != nil:
			return words, line, 0, err
		case c == ';' || c == '{' || c == '}':
			return words, line, c, nil
		case c == '#':
			for c != '\n' && err == nil {
				c, err = w.next()
			}
		case c > ' ':
			words = append(words, w.word(c))
		}
	}
}

// word reads the rest of a word. An error shows at the next read.
func (w *nginxWords) word(first byte) string {
	quoted, word := first == '"' || first == '\'', []byte{first}
	if quoted {
		word = nil
	}
	for {
		ahead, err := w.in.Peek(1)
		if err != nil || !quoted && (ahead[0] <= ' ' || ahead[0] == ';' || ahead[0] == '{' && word[len(word)-1] != '$') {
			return string(word)
		}
		c, _ := w.next()
		if quoted && c == first {
			return string(word)
		}
		if ahead, _ := w.in.Peek(1); c == '\\' && len(ahead) == 1 && strings.ContainsRune(`"'\`, rune(ahead[0])) {
			c, _ = w.next()
		}
		word = append(word, c)
	}
}
