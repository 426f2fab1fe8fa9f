package visitor

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"

	"github.com/oschwald/maxminddb-golang/v2"
)

// Countries finds addresses in a MaxMind-format file. A nil one knows none.
type Countries struct{ db *maxminddb.Reader }

// OpenCountries reads the file whole. Mapped, it would crash the node when an update overwrote it.
func OpenCountries(path string) (*Countries, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	db, err := maxminddb.OpenBytes(content)
	if err != nil {
		return nil, fmt.Errorf("%s is not an .mmdb file; if it was downloaded as an archive, unpack it (%w)", path, err)
	}
	return &Countries{db}, nil
}

// Of returns the two letters of an address's country, or nothing.
func (c *Countries) Of(address netip.Addr) string {
	if c == nil {
		return ""
	}
	// Vendors differ in where they put it, and a place that a file lacks leaves its string empty.
	var nested, flat string
	result := c.db.Lookup(address)
	_ = result.DecodePath(&nested, "country", "iso_code")
	_ = result.DecodePath(&flat, "country_code")
	return cmp.Or(nested, flat)
}

// CountryCode returns two letters in upper case, or zero for any other text and for XX, which proxies send when they cannot tell.
func CountryCode(text []byte) (code [2]byte) {
	if len(text) != len(code) {
		return code
	}
	upper := [2]byte{text[0] &^ 0x20, text[1] &^ 0x20}
	if min(upper[0], upper[1]) < 'A' || max(upper[0], upper[1]) > 'Z' || upper == [2]byte{'X', 'X'} {
		return code
	}
	return upper
}
