// Package visitor reads who is asking from what a request says: address, device, language and country.
//
// Invariant: nothing here is written to disk or logged.
package visitor

import (
	"bytes"
	"net/netip"
	"slices"
	"unsafe"
)

// Trusted reports whether an address is one of the proxies.
func Trusted(address netip.Addr, proxies []netip.Prefix) bool {
	return slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(address) })
}

// Address returns the client: the peer or, behind trusted proxies, the
// rightmost address in the X-Forwarded-For headers that is not one of them.
func Address(peer netip.Addr, forwardedFor [][]byte, proxies []netip.Prefix) netip.Addr {
	client := peer
	for _, header := range slices.Backward(forwardedFor) {
		for len(header) > 0 && Trusted(client, proxies) {
			comma := bytes.LastIndexByte(header, ',')
			text := bytes.TrimSpace(header[comma+1:])
			// Nothing keeps it, and a copy would be a redirect's only allocation.
			entry := unsafe.String(unsafe.SliceData(text), len(text))
			header = header[:max(comma, 0)]
			address, err := netip.ParseAddr(entry)
			if err != nil {
				// Some proxies add the port. Left of anything else, nothing can be believed.
				withPort, err := netip.ParseAddrPort(entry)
				if err != nil {
					return client
				}
				address = withPort.Addr()
			}
			client = address.Unmap().WithZone("")
		}
	}
	return client
}

// Network returns what counts as one client for a limit. With IPv6 that is a /64, since one household has all of it.
func Network(address netip.Addr) [16]byte {
	network := address.As16()
	if address.Is6() {
		clear(network[8:])
	}
	return network
}
