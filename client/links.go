package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"hopring/internal/clock"
	"hopring/internal/wire"
)

// Ref names a link. An empty Domain is the default one.
type Ref struct {
	Code, Domain string
	// IfMatch, if not empty, is the ETag that the link must still have for a change to be made.
	IfMatch string
}

func (r Ref) call(method, rest string) *call {
	c := &call{method: method, path: withQuery("/api/v1/urls/"+url.PathEscape(r.Code)+rest, url.Values{"domain": {r.Domain}})}
	if r.IfMatch != "" {
		c.headers, c.once = map[string]string{"If-Match": r.IfMatch}, true
	}
	return c
}

func repeatable() map[string]string { return map[string]string{"Idempotency-Key": rand.Text()} }

// Create makes a link. reused means that a plain request met its earlier link.
func (c *Client) Create(ctx context.Context, request CreateLink) (link *Link, reused bool, err error) {
	call := &call{method: http.MethodPost, path: "/api/v1/urls", in: request, headers: repeatable()}
	link, err = fetch[Link](ctx, c, call)
	return link, call.status == http.StatusOK, err
}

// CreateBatch makes up to 1,000 links, and returns what came of each. It waits out the limit on writes, so an import is slowed and not failed.
func (c *Client) CreateBatch(ctx context.Context, requests []CreateLink) ([]BatchItem, error) {
	call := &call{method: http.MethodPost, path: "/api/v1/urls/batch", in: wire.Batch{Items: requests}, headers: repeatable()}
	for {
		result, err := fetch[wire.BatchResult](ctx, c, call)
		if err == nil {
			// The key makes it safe to send the rest again for the sake of one item.
			i := slices.IndexFunc(result.Items, func(item BatchItem) bool { return item.Status == http.StatusTooManyRequests })
			if i < 0 {
				return result.Items, nil
			}
			err = result.Items[i].Error
		}
		if StatusOf(err) != http.StatusTooManyRequests {
			return nil, err
		}
		if err := waitOut(ctx, err); err != nil {
			return nil, err
		}
	}
}

// waitOut waits for as long as a refusal asks.
func waitOut(ctx context.Context, refusal error) error {
	p, _ := errors.AsType[*Problem](refusal)
	if !clock.Sleep(ctx, time.Duration(max(p.RetryAfter, 1))*time.Second) {
		return errors.Join(refusal, ctx.Err())
	}
	return nil
}

// Get reads a link.
func (c *Client) Get(ctx context.Context, ref Ref) (*Link, error) {
	return fetch[Link](ctx, c, ref.call(http.MethodGet, ""))
}

// Update changes the fields that the patch has.
func (c *Client) Update(ctx context.Context, ref Ref, patch PatchLink) (*Link, error) {
	call := ref.call(http.MethodPatch, "")
	call.in = patch
	return fetch[Link](ctx, c, call)
}

// Delete removes a link.
func (c *Client) Delete(ctx context.Context, ref Ref) error {
	return c.remove(ctx, ref.call(http.MethodDelete, ""))
}

// History returns a link's last changes, newest first.
func (c *Client) History(ctx context.Context, ref Ref) ([]Change, error) {
	return fetchList[Change](ctx, c, ref.call(http.MethodGet, "/history").path)
}

// QR returns a QR code of a link's short URL, as "png" or "svg", at least size pixels wide.
func (c *Client) QR(ctx context.Context, ref Ref, format string, size int) (picture []byte, err error) {
	query := url.Values{"domain": {ref.Domain}, "format": {format}, "size": {strconv.Itoa(size)}}
	err = c.do(ctx, &call{method: http.MethodGet, path: withQuery("/api/v1/urls/"+url.PathEscape(ref.Code)+"/qr", query), out: &picture})
	return picture, err
}

// Filter picks links. An empty field matches all.
type Filter struct {
	// Text is looked for in the code, destination, title and tags. URL is the whole destination.
	Text, Tag, URL, Owner, Domain string
	// PageSize is how many to ask for at a time; zero for the most.
	PageSize int
}

func (f Filter) query() url.Values {
	return url.Values{"q": {f.Text}, "tag": {f.Tag}, "long_url": {f.URL}, "owner": {f.Owner}, "domain": {f.Domain}}
}

// Links yields the links that pass a filter, newest first.
func (c *Client) Links(ctx context.Context, f Filter) iter.Seq2[Link, error] {
	return fetchAll[Link](ctx, c, "/api/v1/urls", f.query(), min(cmp.Or(f.PageSize, maxPage), maxPage))
}

// Visit asks for a path as a visitor would, without a key, and returns the answer without following it.
func (c *Client) Visit(ctx context.Context, path string) (status int, location string, err error) {
	call := &call{method: http.MethodGet, path: path, read: func(resp *fasthttp.Response) error {
		location = string(resp.Header.Peek(fasthttp.HeaderLocation))
		return nil
	}}
	err = c.do(ctx, call)
	return call.status, location, err
}
