package visitor

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"hopring/internal/link"
)

// FuzzHeaders gives one text to the reader of each header.
func FuzzHeaders(f *testing.F) {
	for _, header := range []string{
		"203.0.113.9, [fe80::1%eth0]:80,::ffff:10.0.0.2 , 10.0.0.3:443", "pt-BR,de;q=0.8,*;q=0.1", "https://Bücher.example.:8443/a?b", "http://0x7f.1/", "de", "curl/8.5.0",
		"Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.0 Mobile/15E148 Safari/604.1",
		"Mozilla/5.0 (Linux; Android 14; Pixel 8) Chrome/120.0.0.0 Mobile Safari/537.36 (compatible; Googlebot/2.1)",
	} {
		f.Add(header)
	}
	proxies := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	proxy, stranger := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("192.0.2.1")
	// The parser takes long to build, and a fuzzer gives up on a slow input.
	parser()
	f.Fuzz(func(t *testing.T, header string) {
		from := func(peer netip.Addr, header string) netip.Addr {
			return Address(peer, [][]byte{[]byte(header)}, proxies)
		}
		if from(stranger, header) != stranger || from(proxy, header+", "+stranger.String()) != stranger {
			t.Error("a visitor chose its own address")
		}
		if client := from(proxy, header); !client.IsValid() || client.Is4In6() || client.Zone() != "" {
			t.Errorf("the client is %v", client)
		}
		if a := parseAgent(header[:min(len(header), maxHeader)]); a.Device != "" && !slices.Contains(link.Devices, a.Device) || len(a.Browser)+len(a.System) > 50 {
			t.Errorf("the agent is %+v", a)
		}
		if language := Language(header); strings.Trim(language, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			t.Errorf("the language is %q", language)
		}
		if host := Referrer(header); len(host) > link.MaxHost || Referrer("https://"+host+"/") != host {
			t.Errorf("the referrer %q reads back as %q", host, Referrer("https://"+host+"/"))
		}
		if code := CountryCode([]byte(header)); code != [2]byte{} && string(code[:]) != strings.ToUpper(header) {
			t.Errorf("the country is %q", code)
		}
	})
}
