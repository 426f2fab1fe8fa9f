package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/valyala/fasthttp"

	"hopring/internal/vanity"
)

const (
	// maxHeader covers the request line too. The default of 4 KB refuses a browser with a few cookies.
	maxHeader = 16 << 10
	// smallBody is all that is read from a caller without a key.
	smallBody = 64 << 10
	maxBody   = 1 << 20
	// These two are for the routes that take many links, from a user and from an admin.
	maxUserBody = 4 << 20
	maxBulkBody = 48 << 20

	// maxValues bounds what parsing and checking a body can cost, which is far more than its bytes.
	maxValues = 60_000

	readTimeout     = 15 * time.Second
	bulkReadTimeout = 2 * time.Minute
	writeTimeout    = time.Minute
	idleTimeout     = 90 * time.Second
)

// limitBody decides how much of a request is read, before any of its body is.
func (s *Server) limitBody(h *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if h.IsGet() || h.IsHead() {
		return fasthttp.RequestConfig{MaxRequestBodySize: maxHeader}
	}
	if h.ContentLength() >= 0 && h.ContentLength() <= smallBody {
		return fasthttp.RequestConfig{MaxRequestBodySize: smallBody}
	}
	switch caller, _, err := s.authenticate(string(h.Peek(fasthttp.HeaderAuthorization))); {
	case err != nil || caller.ReadOnly:
		return fasthttp.RequestConfig{MaxRequestBodySize: smallBody}
	case caller.Editor && bytes.HasPrefix(h.RequestURI(), []byte("/api/v1/vanity/")):
		return fasthttp.RequestConfig{MaxRequestBodySize: vanity.MaxFile, ReadTimeout: bulkReadTimeout}
	case !caller.Admin:
		return fasthttp.RequestConfig{MaxRequestBodySize: maxUserBody, ReadTimeout: bulkReadTimeout}
	}
	// Each route still has its own limit.
	return fasthttp.RequestConfig{MaxRequestBodySize: maxBulkBody, ReadTimeout: bulkReadTimeout}
}

func (e *exchange) takesJSON() bool {
	body := e.route.op.RequestBody
	return body != nil && body.Content["application/json"] != nil
}

// refuseRequest answers a request that could not be read.
func refuseRequest(ctx *fasthttp.RequestCtx, err error) {
	var netErr net.Error
	switch {
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		discardRest(ctx.Conn())
		writeProblem(ctx, tooLarge())
	case errors.As(err, new(*fasthttp.ErrSmallBuffer)):
		discardRest(ctx.Conn())
		writeProblem(ctx, problem(fasthttp.StatusRequestHeaderFieldsTooLarge, fmt.Sprintf("the address and headers are over the limit of %d KB", maxHeader>>10)))
	case errors.As(err, &netErr) && netErr.Timeout():
		writeProblem(ctx, problem(fasthttp.StatusRequestTimeout, "the request took too long to arrive"))
	default:
		writeProblem(ctx, problem(fasthttp.StatusBadRequest, "this is not a well-formed HTTP request"))
	}
}

// discardRest reads on for a moment. Closing on unread data resets the
// connection, and a client that is still sending would never see the answer.
func discardRest(conn net.Conn) {
	for end := time.Now().Add(2 * time.Second); time.Now().Before(end); {
		_ = conn.SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // If this fails, so does the read.
		if n, _ := io.CopyN(io.Discard, conn, 1<<20); n == 0 {
			return
		}
	}
}
