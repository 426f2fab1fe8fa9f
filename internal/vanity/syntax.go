package vanity

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the size of the largest file, in bytes.
const MaxFile = 16 << 20

var (
	lineEnds  = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	badIndent = regexp.MustCompile(`(?m)^ *[\t\x{a0}]|:\x{a0}`)
	yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(?s:(.*))`)
)

// decode returns a file as UTF-8.
func decode(raw []byte) (string, *Fault) {
	if len(raw) > MaxFile {
		return "", &Fault{Line: 1, Message: fmt.Sprintf("the file is over the limit of %d MB", MaxFile>>20)}
	}
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(raw)) // What it cannot decode, it replaces.
	if at := strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 }); at >= 0 {
		return "", &Fault{Line: 1 + strings.Count(text[:at], "\n"), Message: "this is not UTF-8 text; save the file as UTF-8"}
	}
	return text, nil
}

// parseTree reads JSON, a JavaScript object or YAML into one kind of tree. It is nil for a file with nothing in it.
func parseTree(text string) (*yaml.Node, *Fault) {
	text = lineEnds.Replace(text)
	if s := newScript(text); s.findObject() {
		return s.document()
	}
	// The library builds its whole tree before anything can count it. Each value but the first follows one of these.
	if strings.Count(text, ",")+strings.Count(text, ": ")+strings.Count(text, "- ")+strings.Count(text, "\n")+strings.Count(text, "[") > maxVisited {
		return nil, &Fault{Line: 1, Message: fmt.Sprintf("the file is over the limit of %d lines and values", maxVisited)}
	}
	var first, second yaml.Node
	documents := yaml.NewDecoder(strings.NewReader(text))
	err := documents.Decode(&first)
	if err == nil {
		err = documents.Decode(&second)
	}
	switch {
	case err == nil && second.Content[0].Tag != "!!null":
		return nil, &Fault{Line: second.Line, Message: "a second YAML document starts here; put all subdomains in one"}
	case err != nil && !errors.Is(err, io.EOF):
		if at := badIndent.FindStringIndex(text); at != nil {
			return nil, &Fault{Line: 1 + strings.Count(text[:at[0]], "\n"), Message: "this line has a tab or a no-break space where YAML needs plain spaces"}
		}
		parts := yamlError.FindStringSubmatch("yaml: " + strings.TrimPrefix(err.Error(), "yaml: "))
		line, _ := strconv.Atoi(parts[1]) // The library names no line for a fault in the first.
		return nil, &Fault{Line: max(line, 1), Message: "not JSON or YAML: " + parts[2]}
	case len(first.Content) == 0:
		return nil, nil
	}
	return first.Content[0], nil
}
