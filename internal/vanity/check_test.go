package vanity

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"hopring/internal/link"
	"hopring/internal/pb"
)

const clean = `{
  "join": {
    "share": "ccid=DBT&utm_medium=referral",
    "café/menu": "https://example.org/it's/{code}?a=\"1\"#top",
    "spring": {"variants": [{"name": "a", "weight": 80, "to": "ccid=A"},
                            {"name": "b", "weight": 20, "to": "ccid=B"}]}
  },
  "goto": {"account": "tab=account", "404": "https://help.example.org/start", "": "?"}
}
`

var prod = &pb.Environment{Id: 1, Name: "prod", Domain: "example.com", Target: "https://welcome.example.com", NoCode: []string{"goto"}}

func mustCheck(t testing.TB, text string) *Checked {
	t.Helper()
	c, err := Check([]byte(text), Rules{Environment: prod})
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return c
}

func pack(t testing.TB, text string) *pb.VanityFile {
	t.Helper()
	f, err := mustCheck(t, text).Pack()
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"Notepad":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac":   strings.ReplaceAll("// note\n"+clean, "\n", "\r"),
		"UTF-16":    wide,
		"comments":  "/* a { note */\n# another\n" + strings.NewReplacer("referral\",", "referral\", // isn't \"final\"", "]}\n", ",],}, # last\n").Replace(clean),
		"leading ?": strings.NewReplacer(`"ccid`, `"?ccid`, `"": "?"`, `"/": "?"`, `"share"`, `"/Share/"`, "é", `\u00e9`, "//", `\/\/`).Replace(clean),
		"config":    "config = " + strings.TrimSpace(clean) + ";",
		"module": `'use strict';
const config = {
	goto: {404: 'https://help.example.org/start', account: 'tab=account', '': '?'},
	JOIN: {share:'ccid=DBT&utm_medium=referral', 'caf%C3%A9/menu': 'https://example.org/it\'s/{code}?a="1"#top',
		spring: {variants: [{name: 'a', weight: 80, to: ` + "`ccid=A`" + `}, {name: 'b', weight: 20.0, to: 'ccid=B'},]}},
};
module.exports = config;`,
		"YAML": `---
# Campaigns
join:
  share: ?ccid=DBT&utm_medium=referral  # printed
  café/menu: https://example.org/it's/{code}?a="1"#top
  spring:
    variants:
      - &arm {name: a, weight: 80, to: ccid=A}
      - {<<: *arm, name: b, weight: "20", to: ccid=B}
goto:
  account: tab=account
  404: https://help.example.org/start
  /: "?"
---
`,
	} {
		if d := Diff(mustCheck(t, clean).Paths, mustCheck(t, text).Paths, math.MaxInt); len(d.Changes) > 0 || !bytes.Equal(pack(t, text).Meaning, pack(t, clean).Meaning) {
			t.Errorf("%s: %+v", name, d)
		}
	}
	if bytes.Equal(pack(t, strings.Replace(clean, "80", "81", 1)).Meaning, pack(t, clean).Meaning) {
		t.Error("another weight has the same meaning")
	}
}

func faultsOf(t *testing.T, text string) Faults {
	t.Helper()
	_, err := Check([]byte(text), Rules{Environment: prod, Schemes: []string{"https", "mailto"}, Blocking: func(host string) string {
		return map[string]string{"bad.example": host}[host]
	}})
	faults, ok := errors.AsType[Faults](err)
	if !ok {
		t.Fatalf("got %v for\n%s", err, text)
	}
	return faults
}

func TestAllFaultsAtOnce(t *testing.T) {
	arm := func(name, weight string) string {
		return fmt.Sprintf(`{"name": %q, "weight": %s, "to": "a=1"}`, name, weight)
	}
	lines := [][2]string{
		{`{"join": {"share": "a=1",`, ""},
		{`"share": "a=2",`, "line 1 too"},
		{`"/SHARE/": "a=2",`, "letter case"},
		{`"a": {"variants": [` + arm("a", "-1") + `]},`, "weight"},
		{`"b": {"variants": [` + arm("a", "0.5") + `]},`, "whole number"},
		{`"c": {"variants": [` + arm("a", "0") + `]},`, "above 0"},
		{`"d": {"variants": [` + arm("a", "1") + "," + arm("a", "1") + `]},`, "line 7 too"},
		{`"e": {"variants": [{"name": "a", "to": "a=1"}]},`, `"weight" is missing`},
		{`"f": {"variants": []},`, "1 to 20"},
		{`"g": "help.example.org/start",`, "no scheme"},
		{`"h": "www.example.org",`, "no scheme"},
		{`"i": "javascript:alert(1)",`, "never allowed"},
		{`"j": "http://example.org/",`, "not allowed"},
		{`"k": "https://bad.example/",`, "blocklist"},
		{`"l": "https://{code}.example.org/",`, "change the host"},
		{`"m": "https://example.org{code}/",`, "change the host"},
		{`"n": "mailto:a@{code}",`, "change the host"},
		{`"o": "https://example.org/{Code}",`, "write {code}"},
		{`"p": "a=1\nb=2",`, "control character"},
		{`"q": null,`, "must be text"},
		{`"r?x=1": "a=1",`, "no query"},
		{`"s!": "a=1",`, "end of a sentence"},
		{`"api/t": "a=1",`, "Hopring's own"},
		{`"t": "https://a=b.example{code}/", "t2": "a=1",`, "change the host"},
		{`"t3": "TODO",`, "neither a URL nor a query"},
		{`"t4": "a=1&amp;b=2",`, "plain &"},
		{`"t5": "",`, "empty"},
		{`}, "goto": {`, ""},
		{`"u": "https://example.org/{code}",`, "needs no code"},
		{`"v": "https://GOTO.example.com/w",`, ""},
		{`"w": "https://goto.example.com/X/v/"},`, "loop"},
		{`"GOTO": {},`, "line 28 too"},
		{`"a b": {},`, "not a subdomain"},
		{`"x.example.com": {},`, "comes before"},
		{`"welcome": {},`, "is the target"},
		{`"y": "a=1"}`, "must map paths"},
	}
	var text string
	for _, line := range lines {
		text += line[0] + "\r\n"
	}
	got := map[int]string{}
	for _, f := range faultsOf(t, text) {
		got[f.Line] += f.Message + "\n"
	}
	for i, line := range lines {
		if said := got[i+1]; !strings.Contains(said, line[1]) || strings.Count(said, "\n") != min(len(line[1]), 1) {
			t.Errorf("line %d, %s: got %q, want %q", i+1, line[0], said, line[1])
		}
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	bomb := "a0: &a0 {x: a=1}\n"
	for i := 1; i < 15; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d {<<: [%s]}\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for text, want := range map[string]string{
		"":                                    "line 1: the file is empty",
		"# nothing\n":                         "empty",
		`{"join": {}}`:                        "empty",
		"{\"join\": {\n\"a\": \"b=1\"":        "line 2: the file ends",
		"{\"join\": {\n\"a\": \"b=1\n}}":      "line 2: the text has no closing",
		"{\"join\": {\n\"a\": “b=1”}}":        "line 2: “ is a word processor's",
		"{\"a\": {\"b\": \"c=1\"\n\"d\": 1}}": "line 2: found \" where a comma",
		"{\"a\": {\"b\": \"c=1\"}}\n{}":       "line 2: found { where the end",
		"a:\n  b: caf\xe9=1":                  "line 2: this is not UTF-8",
		"a:\n  b: c=1\n\tc: d=1":              "line 3: this line has a tab",
		"a: {b: c=1}\n---\nd: {e: f=1}":       "second YAML document",
		"<html><body>Sign in</body></html>":   "must map subdomains",
		"a: &a {<<: *a}":                      "not itself",
		"{a: " + strings.Repeat("[", 1e5):     "nested",
		bomb:                                  "aliases written out",
	} {
		if got := faultsOf(t, text).Error(); !strings.Contains(got, want) {
			t.Errorf("%.80q: got %q, want %q", text, got, want)
		}
	}
}

func TestWhereARequestLeads(t *testing.T) {
	c := mustCheck(t, strings.Replace(clean, `"share":`, `"": "home=1", "share":`, 1))
	sites := compile(prod, c.Subdomains, c.Paths)
	for address, want := range map[string]any{
		"join/LIV-ALL/share":              "https://welcome.example.com/LIV-ALL?ccid=DBT&utm_medium=referral",
		"join/l_v.1/SHARE/?ccid=x&b=\x00": "https://welcome.example.com/l_v.1?ccid=DBT&utm_medium=referral&b=%00",
		"join/X/CAF%C3%89/menu?q={code}":  `https://example.org/it's/X?a="1"&q={code}#top`,
		"join/X":                          "https://welcome.example.com/X?home=1",
		"join/share":                      ErrNoCode,
		"join/":                           ErrNoCode,
		"join/caf%C3%A9/menu":             ErrNoCode,
		"join/../share":                   ErrBadCode,
		"join/%2e/share":                  ErrBadCode,
		"join//share":                     ErrBadCode,
		"join/a@b/share":                  ErrBadCode,
		"join/a%0d%0a/share":              ErrBadCode,
		"join/a/b/share":                  ErrNoPath,
		"goto/account":                    "https://welcome.example.com?tab=account",
		"goto/X/account":                  "https://welcome.example.com/X?tab=account",
		"goto/?a=1":                       "https://welcome.example.com?a=1",
		"goto/404).":                      "https://help.example.org/start",
		"goto/acount":                     ErrNoPath,
		"join/favicon.ico":                ErrNoPath,
		"other/account":                   ErrNotLive,
	} {
		subdomain, rest, _ := strings.Cut(address, "/")
		path, query, _ := strings.Cut(rest, "?")
		entry, code, err := sites[Host(prod, subdomain)].Find(link.AppendCode(nil, []byte("/"+path)), new([]byte))
		var got any = err
		if err == nil {
			got = string(entry.Fill(nil, entry.Redirect(nil).Append(nil, []byte(query)), code))
		}
		if got != want {
			t.Errorf("%q: got %v, want %v", address, got, want)
		}
	}
}

// FuzzCheck holds that a file is refused with a line, or can be stored and served, on hosts that no code changes.
func FuzzCheck(f *testing.F) {
	f.Add(clean)
	f.Add("a: &x\n  b: https://c.example/{code}\nd:\n  <<: *x\n")
	f.Add("x = {a: {'b': `c=1`, /* */ d: 'mailto:{code}@a.example'},};")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Check([]byte(text), Rules{Environment: prod})
		if faults, _ := errors.AsType[Faults](err); err != nil {
			if len(faults) == 0 || faults[0].Line < 1 {
				t.Fatal(err)
			}
			return
		}
		if file, err := c.Pack(); err != nil || CheckStored(file) != nil {
			t.Fatal(err, CheckStored(file))
		}
		for _, site := range compile(prod, c.Subdomains, c.Paths) {
			for _, entry := range site.entries {
				for _, r := range append(entry.redirects, entry.plain) {
					one, other := string(entry.Fill(nil, []byte(r.Location()), []byte("a"))), string(entry.Fill(nil, []byte(r.Location()), []byte("b.c")))
					if link.Host(one) != link.Host(other) || strings.ContainsFunc(one, func(r rune) bool { return r <= ' ' || r > '~' }) {
						t.Fatalf("%q and %q", one, other)
					}
				}
			}
		}
	})
}
