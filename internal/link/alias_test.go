package link

import (
	"strings"
	"testing"
	"time"

	"hopring/internal/pb"
)

func TestAliases(t *testing.T) {
	for _, alias := range []string{
		"a", "Docs/2027/v1.2", "c++", "@team", "api", "urls", "東京", "हिन्दी", "می\u200cخواهم", "🏳️\u200d🌈", "👍🏽", "❤️", "1️⃣",
		strings.Repeat("é", MaxAlias),
	} {
		if got, err := ParseAlias(alias); got != alias || err != nil {
			t.Errorf("%q: got %q, %v", alias, got, err)
		}
	}
	for _, alias := range []string{
		"", "a b", "a?b", "a#b", "a%20", "a\x00", "/a", "a/", "a//b", "a/../b", "end.", "wow!", "<b>", "\u0301a", "a\u202eb", "\ufffd",
		"api/x", "API/x", "-/ready", "v1/urlservices/x", strings.Repeat("a", MaxAlias+1),
	} {
		if _, err := ParseAlias(alias); err == nil {
			t.Errorf("%q was accepted", alias)
		}
	}
	if got, _ := ParseAlias("cafe\u0301"); got != "café" {
		t.Errorf("got %+q, which is not in NFC", got)
	}
}

func TestPathToCode(t *testing.T) {
	for path, want := range map[string]string{
		"/abc": "abc", "/abc/": "abc", "/abc).": "abc", "/abc%22%3E": "abc", "/a/b%2Fc": "a/b/c", "/a+b": "a+b",
		"/cafe%CC%81": "café", "/caf%c3%a9!": "café", "/": "", "/50%": "50%", "/abc\u037e": "abc",
	} {
		if got := string(AppendCode(nil, []byte(path))); got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestLetterCase(t *testing.T) {
	for _, pair := range [][2]string{{"Docs", "dOCS"}, {"CAFÉ", "café"}, {"ΟΔΟΣ", "οδος"}, {"\u2764\ufe0f", "\u2764"}} {
		if string(Key("", pair[0])) != string(Key("", pair[1])) {
			t.Errorf("%q have different keys", pair)
		}
	}
	bucket := []*pb.Link{{Code: "AB", Custom: true, Deleted: true}, {Code: "Ab", Custom: true}, {Code: "aB"}}
	for code, want := range map[string]int{"Ab": 1, "aB": 2, "ab": 1, "AB": 1} {
		if got := Find(bucket, code); got != want {
			t.Errorf("%s: found %d, want %d", code, got, want)
		}
	}
	if got := Find(bucket[2:], "ab"); got != -1 {
		t.Error("a generated code answered in another letter case")
	}
}

func TestExpiry(t *testing.T) {
	for text, want := range map[string]string{
		"2030-01-31":                "2030-01-31T23:59:59.999Z",
		"2030-01-31T10:00:00+02:00": "2030-01-31T08:00:00Z",
		"1970-01-01T00:00:00Z":      "1970-01-01T00:00:00.001Z",
	} {
		ms, err := ParseExpiry(text)
		if got := time.UnixMilli(ms).UTC().Format(time.RFC3339Nano); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "tomorrow", "03/04/2030", "2030-02-30", "2030-01-01T10:00:00", "9999-12-31T23:00:00-05:00"} {
		if _, err := ParseExpiry(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestCodesAreDistinctAndUnordered(t *testing.T) {
	p, _ := NewPermutation([]byte("0123456789abcdef"))
	other, _ := NewPermutation([]byte("0123456789abcdeF"))
	const n = 100_000
	seen, rising, last := map[string]bool{}, 0, ""
	for i := range uint64(n) {
		for _, id := range []uint64{i, IDs - 1 - i} {
			seen[p.Code(id)] = true
		}
		code := p.Code(i)
		if code > last {
			rising++
		}
		if last = code; code == other.Code(i) {
			t.Fatalf("two keys both gave %s for %d", code, i)
		}
	}
	if len(seen) != 2*n {
		t.Errorf("%d IDs gave %d codes", 2*n, len(seen))
	}
	if rising < n*49/100 || rising > n*51/100 {
		t.Errorf("%d of %d codes sort after the one before; want about half", rising, n)
	}
}
