package api

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"mime/multipart"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"hopring/internal/pb"
)

// exchange is one REST request and its response, as huma sees them. Every string that it returns is a copy.
type exchange struct {
	request
	route    *route
	segments []string

	// caller is set by the route's guard, and is nil for a guest.
	caller *pb.Caller
	// hashes holds the hash of each link password that the request has brought.
	hashes map[string]string
	// asked is the origin that the request came to, once it has been read.
	asked string
}

type exchangeKey struct{}

// exchangeOf returns the exchange that a handler's context belongs to.
func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

// Context never ends: fasthttp cannot tell that a client has gone, so every wait has its own limit.
func (e *exchange) Context() context.Context {
	return context.WithValue(context.Background(), exchangeKey{}, e)
}

func (e *exchange) Operation() *huma.Operation { return e.route.op }
func (e *exchange) TLS() *tls.ConnectionState  { return e.ctx.TLSConnectionState() }
func (e *exchange) Method() string             { return string(e.ctx.Method()) }
func (e *exchange) Host() string               { return string(e.ctx.Host()) }
func (e *exchange) RemoteAddr() string         { return e.ctx.RemoteAddr().String() }
func (e *exchange) Query(name string) string   { return string(e.ctx.QueryArgs().Peek(name)) }
func (e *exchange) BodyReader() io.Reader      { return bytes.NewReader(e.ctx.PostBody()) }
func (e *exchange) BodyWriter() io.Writer      { return e.ctx }
func (e *exchange) Status() int                { return e.ctx.Response.StatusCode() }
func (e *exchange) SetStatus(code int)         { setStatus(e.ctx, code) }

func (e *exchange) SetHeader(name, value string)    { e.ctx.Response.Header.Set(name, value) }
func (e *exchange) AppendHeader(name, value string) { e.ctx.Response.Header.Add(name, value) }

func (e *exchange) GetMultipartForm() (*multipart.Form, error) { return e.ctx.MultipartForm() }

// SetReadDeadline has nothing to do: the body has been read already.
func (*exchange) SetReadDeadline(time.Time) error { return nil }

func (*exchange) Version() huma.ProtoVersion {
	return huma.ProtoVersion{Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1}
}

func (e *exchange) URL() url.URL {
	return url.URL{Path: string(e.ctx.Path()), RawQuery: string(e.ctx.URI().QueryString())}
}

func (e *exchange) Header(name string) string {
	// Bodies are JSON whatever they are called, since `curl -d` calls them forms.
	// No cookie carries authority, so a foreign page gains nothing by it.
	if name == fasthttp.HeaderContentType {
		return "application/json"
	}
	return string(e.ctx.Request.Header.Peek(name))
}

func (e *exchange) EachHeader(use func(name, value string)) {
	for name, value := range e.ctx.Request.Header.All() {
		use(string(name), string(value))
	}
}
