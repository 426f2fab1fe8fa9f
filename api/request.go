package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"strings"

	"github.com/valyala/fasthttp"

	"hopring/fsm"
	"hopring/internal/visitor"
)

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

func (r *request) Device() (kind, system string) { return visitor.Device(string(r.ctx.UserAgent())) }

func (r *request) Language() string {
	return visitor.Language(string(r.ctx.Request.Header.Peek(fasthttp.HeaderAcceptLanguage)))
}

func (r *request) Country() string {
	if name := r.view.Settings.CountryHeader; name != "" {
		if country := r.ctx.Request.Header.Peek(name); len(country) == 2 {
			return strings.ToUpper(string(country))
		}
	}
	return r.countries.Of(r.address())
}

func (r *request) Lot(subject string) uint64 {
	// By network, because an IPv6 device changes its address by the day.
	mac := hmac.New(sha256.New, r.view.Cluster.VisitorKey)
	mac.Write(append(append(append(r.network(), subject...), '\n'), r.ctx.UserAgent()...))
	return binary.BigEndian.Uint64(mac.Sum(nil))
}
