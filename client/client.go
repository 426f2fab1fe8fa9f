// Package client is the Go client for Hopring's REST API.
//
// Invariant: a request is sent again, to the next node, only if that cannot
// do its work twice. Creates carry an Idempotency-Key for this.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/goccy/go-json"
	"github.com/valyala/fasthttp"

	"hopring/internal/socket"
	"hopring/internal/wire"
)

const (
	// attemptLimit is above the four seconds that a node waits for a leader, with time for a large body.
	attemptLimit = 30 * time.Second
	dialLimit    = 3 * time.Second
	// maxHeader has room for the longest Location.
	maxHeader = 40 << 10
)

// Problem is the error that the server answered with.
type Problem = wire.Problem

// StatusOf returns the HTTP status behind an error, or zero if there was no answer.
func StatusOf(err error) int {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.Status
	}
	return 0
}

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	urls          []string
	authorization string
	http          *fasthttp.Client
	// preferred is the position of the URL that last answered.
	preferred atomic.Int64
}

// New returns a client for the nodes at urls, which it tries in turn.
func New(urls []string, key string) (*Client, error) {
	if len(urls) == 0 {
		return nil, errors.New("no URL was given")
	}
	c := &Client{http: &fasthttp.Client{
		Name: "hopring",
		DialTimeout: func(address string, _ time.Duration) (net.Conn, error) {
			conn, err := net.DialTimeout("tcp", address, dialLimit)
			return socket.Direct(conn), err
		},
		ReadBufferSize:            maxHeader,
		MaxConnsPerHost:           1 << 16,
		DisablePathNormalizing:    true,
		MaxIdemponentCallAttempts: 1,
	}}
	if key != "" {
		c.authorization = "Bearer " + key
	}
	for _, raw := range urls {
		raw = strings.TrimRight(strings.TrimSpace(raw), "/")
		if u, err := url.Parse(raw); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			return nil, fmt.Errorf("%q is not a node's URL; write it like http://localhost:8080", raw)
		}
		c.urls = append(c.urls, raw)
	}
	return c, nil
}

// Close closes the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// call is one request, and afterwards its outcome.
type call struct {
	method, path string
	// in is sent as JSON, unless it is []byte. The answer is decoded into out, unless that is nil or *[]byte.
	in, out any
	headers map[string]string
	// once means that the request may be sent again only if it never left.
	once bool
	// limit, if set, takes the place of attemptLimit.
	limit time.Duration
	// read, if set, takes the place of the usual reading of an answer.
	read func(*fasthttp.Response) error

	status int
	// repeated means that an earlier attempt may have taken effect.
	repeated bool
}

// failover tries each node, and then each again, since the first try may have met a connection that the node had just closed.
func (c *Client) failover(ctx context.Context, attempt func(base string) (retry bool, err error)) (err error) {
	first := int(c.preferred.Load())
	for i := range 2 * len(c.urls) {
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		at := (first + i) % len(c.urls)
		retry, failure := attempt(c.urls[at])
		if !retry {
			c.preferred.Store(int64(at))
			return failure
		}
		// An answer says more than other nodes' silence.
		if StatusOf(failure) != 0 {
			err = failure
		} else if StatusOf(err) == 0 && i < len(c.urls) {
			err = errors.Join(err, failure)
		}
		if i >= len(c.urls)-1 && StatusOf(failure) != 0 {
			break
		}
	}
	return err
}

func (c *Client) do(ctx context.Context, call *call) error {
	req, resp := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(req)
	defer fasthttp.ReleaseResponse(resp)
	if err := c.prepare(req, call); err != nil {
		return err
	}
	return c.failover(ctx, func(base string) (bool, error) {
		req.SetRequestURI(base + call.path)
		deadline := time.Now().Add(cmp.Or(call.limit, attemptLimit))
		if d, ok := ctx.Deadline(); ok && d.Before(deadline) {
			deadline = d
		}
		if err := c.http.DoDeadline(req, resp, deadline); err != nil {
			op, _ := errors.AsType[*net.OpError](err)
			left := op == nil || op.Op != "dial"
			call.repeated = call.repeated || left
			return !left || !call.once, unreachable(base, err)
		}
		call.status = resp.StatusCode()
		if call.read != nil {
			return false, call.read(resp)
		}
		if call.status >= http.StatusMultipleChoices {
			// 502 and 504 come from a balancer whose node has gone.
			unsure := call.status >= http.StatusBadGateway
			call.repeated = call.repeated || unsure
			p := problemIn(call.status, resp.Body())
			p.RetryAfter, _ = strconv.Atoi(string(resp.Header.Peek(fasthttp.HeaderRetryAfter))) // Zero if there is none.
			return unsure && !call.once, p
		}
		if raw, ok := call.out.(*[]byte); ok {
			*raw = bytes.Clone(resp.Body())
		} else if call.out != nil && json.Unmarshal(resp.Body(), call.out) != nil {
			return false, fmt.Errorf("%s did not answer with JSON; is it a Hopring node?", base)
		}
		return false, nil
	})
}

func (c *Client) prepare(req *fasthttp.Request, call *call) error {
	req.Header.SetMethod(call.method)
	if c.authorization != "" && call.read == nil {
		req.Header.Set(fasthttp.HeaderAuthorization, c.authorization)
	}
	for name, value := range call.headers {
		req.Header.Set(name, value)
	}
	switch in := call.in.(type) {
	case nil:
	case []byte:
		req.SetBodyRaw(in)
	default:
		req.Header.SetContentType("application/json")
		return json.NewEncoder(req.BodyWriter()).Encode(in)
	}
	return nil
}

func unreachable(base string, err error) error {
	switch {
	case errors.As(err, new(tls.RecordHeaderError)), errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%s does not speak HTTPS; write http://, or give the node --tls-cert", base)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%s is not trusted (%w); use a name that is in its certificate, and if your own authority signed that, set SSL_CERT_FILE to the authority's PEM file", base, err)
	case errors.Is(err, fasthttp.ErrConnectionClosed):
		return fmt.Errorf("%s closed the connection without an answer; is a node running there, is that its --listen port, and does it need https://?", base)
	}
	return fmt.Errorf("no answer from %s (%w); is a node running there?", base, err)
}

func problemIn(status int, body []byte) *Problem {
	p := &Problem{}
	if json.Unmarshal(body, p) != nil || p.Detail == "" {
		p.Detail = "the server answered " + http.StatusText(status)
	}
	p.Status = status
	return p
}
