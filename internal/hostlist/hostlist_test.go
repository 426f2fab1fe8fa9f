package hostlist

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean, want = "bad.example\nbücher.example\n192.0.2.1\n", "bad.example xn--bcher-kva.example 192.0.2.1"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, file := range []string{
		clean, wide, "\ufeff" + strings.ReplaceAll(clean, "\n", " \r\n\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"# list\n127.0.0.1 localhost\n::1 ip6-localhost\n0.0.0.0 BAD.example bücher.example. # two\n192.0.2.1",
		"[Adblock Plus]\n! list\n||bad.example^\n*.bücher.example\nhttp://192.0.2.1:81/a?b#c",
		"Domain;Reason\n\"bad.example\";phishing\nbücher.example;\n;\n192.0.2.1;\"spam, lots\"",
		"sep=,\nWeekly report\n\nwhy,Host\n\"two\nlines\",bad.example\n,bücher.example\nspam,192.0.2.1\n",
		"bad.example, bücher.example,192.0.2.1",
	} {
		if hosts, err := Read(strings.NewReader(file)); err != nil || strings.Join(hosts, " ") != want {
			t.Errorf("%q: got %q, %v", file, hosts, err)
		}
	}
	for _, line := range []string{"Blocked hosts", "Blocklist", "b\xfccher.example", "bad.example/path", "a..example", "example.org##.banner", "a.*.example"} {
		if hosts, err := Read(strings.NewReader("bad.example\n" + line)); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q: got %q, %v", line, hosts, err)
		}
	}
}
