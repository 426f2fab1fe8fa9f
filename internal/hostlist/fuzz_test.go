package hostlist

import (
	"strings"
	"testing"

	"hopring/internal/link"
)

// FuzzRead holds that a file is refused with a line, or gives only hosts that the blocklist takes as they are.
func FuzzRead(f *testing.F) {
	f.Add("# list\n127.0.0.1 localhost\n0.0.0.0 BAD.example bücher.example. # two\r\n192.0.2.1")
	f.Add("[Adblock Plus]\n! list\n||bad.example^\n*.b.example\nhttp://[::1]:81/a?b#c")
	f.Add("sep=,\nwhy,Host\n\"two\nlines\",bad.example\n,b.example\n")
	f.Add("\xff\xfea\x00.\x00b\x00")
	f.Add(`0.."0000000`)
	f.Add("http://a..example/")
	f.Fuzz(func(t *testing.T, file string) {
		hosts, err := Read(strings.NewReader(file))
		if err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("no line in %q", err)
		}
		for _, host := range hosts {
			if again, err := link.ParseHost(host); again != host {
				t.Errorf("%q reads back as %q, %v", host, again, err)
			}
		}
	})
}
