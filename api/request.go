package api

import (
	"net/netip"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/valyala/fasthttp"

	"hopring/fsm"
	"hopring/internal/visitor"
)

var headerSecPurpose, headerPurpose = []byte("Sec-Purpose"), []byte("Purpose")

// request tells who is asking, for a visit or an API call.
type request struct {
	ctx *fasthttp.RequestCtx
	// view is the control state when it arrived.
	view      *fsm.View
	countries *visitor.Countries
}

func (r *request) peer() netip.Addr {
	address, _ := netip.AddrFromSlice(r.ctx.RemoteIP())
	return address.Unmap()
}

func (r *request) address() netip.Addr {
	return visitor.Address(r.peer(), r.ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor), r.view.Settings.TrustedProxies)
}

// network is the client as limits count it.
func (r *request) network() []byte {
	network := visitor.Network(r.address())
	return network[:]
}

// scheme is the one that the client used.
func (r *request) scheme() string {
	if r.ctx.IsTLS() || string(r.ctx.Request.Header.Peek(fasthttp.HeaderXForwardedProto)) == "https" && visitor.Trusted(r.peer(), r.view.Settings.TrustedProxies) {
		return "https"
	}
	return "http"
}

func (r *request) Device() (kind, system string) {
	agent := visitor.ReadAgent(string(r.ctx.UserAgent()))
	return agent.Device, strings.ToLower(agent.System)
}

// looksAhead reports whether a browser says that it is only prefetching.
func (r *request) looksAhead() bool {
	h := &r.ctx.Request.Header
	return len(h.PeekBytes(headerSecPurpose)) > 0 || len(h.PeekBytes(headerPurpose)) > 0
}

func (r *request) Language() string {
	return visitor.Language(string(r.ctx.Request.Header.Peek(fasthttp.HeaderAcceptLanguage)))
}

// countryHeader returns the country that a proxy has named, or zero.
func (r *request) countryHeader() (country [2]byte) {
	if name := r.view.Settings.CountryHeader; name != "" {
		return visitor.CountryCode(r.ctx.Request.Header.Peek(name))
	}
	return country
}

func (r *request) Country() string {
	if country := r.countryHeader(); country[0] != 0 {
		return string(country[:])
	}
	return r.countries.Of(r.address())
}

func (v *visit) Lot(subject string) uint64 {
	// By network, because an IPv6 device changes its address by the day. Inverted, so that it is not the hash that counts visitors.
	return v.view.VisitorKey.Hash(visitor.Network(v.address()), xxhash.Sum64(v.ctx.UserAgent()), ^xxhash.Sum64String(subject), &v.block)
}
