package vanity

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/scanner"
	"unicode"

	"go.yaml.in/yaml/v3"

	"hopring/internal/link"
)

// maxDepth leaves room to say what is wrong with a file that is nested a little too deep.
const maxDepth = 16

// script reads JSON as people write it, and as it stands in JavaScript: with comments, trailing commas,
// bare names and single quotes. The libraries for that lose the lines or the repeated keys, which a check needs.
type script struct {
	scanner.Scanner
	text   string
	token  rune
	values int
	fault  *Fault
}

func newScript(text string) *script {
	s := &script{text: text}
	s.Init(strings.NewReader(text))
	s.Mode = scanner.ScanIdents | scanner.ScanComments | scanner.SkipComments
	s.IsIdentRune = func(r rune, _ int) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$.-+", r)
	}
	s.Error = func(_ *scanner.Scanner, message string) { s.fail("%s", message) }
	s.advance()
	return s
}

func (s *script) fail(format string, args ...any) {
	if s.fault == nil {
		s.fault = &Fault{Line: max(s.Line, 1), Message: fmt.Sprintf(format, args...)}
	}
}

func (s *script) expected(what string) {
	switch {
	case s.token == scanner.EOF:
		s.fail("the file ends where %s should be; is it cut short?", what)
	case strings.ContainsRune("“”„‘’", s.token):
		s.fail("%c is a word processor's quotation mark; use a straight one", s.token)
	default:
		s.fail("found %s where %s should be", link.Clip(s.TokenText()), what)
	}
}

func (s *script) advance() {
	for s.token = s.Scan(); s.token == '#' || unicode.IsSpace(s.token); s.token = s.Scan() {
		for s.token == '#' && s.Peek() != '\n' && s.Peek() != scanner.EOF {
			s.Next()
		}
	}
}

func (s *script) take(token rune) bool {
	if s.token != token {
		return false
	}
	s.advance()
	return true
}

// skipCode passes over words such as `const config =` and `module.exports = config;`.
func (s *script) skipCode() {
	for s.take(scanner.Ident) || s.take('=') || s.take(';') {
	}
}

// findObject reports whether the text is an object in braces.
func (s *script) findObject() bool {
	if s.isQuote() && strings.HasPrefix(s.text[s.Offset+1:], "use strict") {
		s.quoted()
	}
	s.skipCode()
	return s.token == '{'
}

func (s *script) document() (*yaml.Node, *Fault) {
	root := s.value(0)
	if s.skipCode(); s.token != scanner.EOF {
		s.expected("the end of the file")
	}
	return root, s.fault
}

func (s *script) isQuote() bool { return s.token == '"' || s.token == '\'' || s.token == '`' }

func (s *script) value(depth int) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: s.Line}
	switch s.values++; {
	case s.values > maxVisited/2:
		s.fail("the file is over the limit of %d values", maxVisited/2)
	case depth > maxDepth:
		s.fail("this is nested more than %d deep", maxDepth)
	case s.take('{'):
		n.Kind = yaml.MappingNode
		s.items('}', func() {
			name := s.name()
			if !s.take(':') {
				s.expected("a colon")
			}
			n.Content = append(n.Content, name, s.value(depth+1))
		})
	case s.take('['):
		n.Kind = yaml.SequenceNode
		s.items(']', func() { n.Content = append(n.Content, s.value(depth+1)) })
	case s.isQuote():
		n.Tag, n.Value = "!!str", s.quoted()
	case s.token == scanner.Ident && json.Valid([]byte(s.TokenText())):
		n.Value = s.TokenText()
		s.advance()
	default:
		s.expected("text in quotes")
	}
	return n
}

func (s *script) items(end rune, item func()) {
	for s.fault == nil && !s.take(end) {
		if item(); !s.take(',') && s.token != end {
			s.expected(fmt.Sprintf("a comma or %c", end))
		}
	}
}

func (s *script) name() *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: s.Line}
	if s.isQuote() {
		n.Value = s.quoted()
	} else if n.Value = s.TokenText(); !s.take(scanner.Ident) {
		s.expected("a name")
	}
	return n
}

// asJSON respells the inside of a string in any of the quotes as that of a JSON string.
var asJSON = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, `\"`, `\'`, `'`, "\\`", "`")

func (s *script) quoted() (text string) {
	quote, line, start := s.token, s.Line, s.Offset+1
	for r := s.Next(); r != quote; r = s.Next() {
		if r == '\\' {
			r = s.Next()
		}
		if r == '\n' || r == scanner.EOF {
			s.Line = line
			s.fail("the text has no closing %c", quote)
			return ""
		}
	}
	s.Line, text = line, s.text[start:s.Pos().Offset-1]
	if strings.Contains(text, `\`) {
		if json.Unmarshal([]byte(`"`+asJSON.Replace(text)+`"`), &text) != nil || strings.ContainsRune(text, unicode.ReplacementChar) {
			s.fail(`the text has a \ that starts no whole escape; write a backslash as \\`)
		}
	}
	s.advance()
	return text
}
