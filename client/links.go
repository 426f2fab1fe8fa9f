package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"

	"github.com/valyala/fasthttp"

	"hopring/internal/wire"
)

// The shapes of the API, under names that other modules can use.
type (
	Link       = wire.Link
	LinkFields = wire.LinkFields
	CreateLink = wire.CreateLink
	PatchLink  = wire.PatchLink
	BatchItem  = wire.BatchItem
)

// Set returns a field with a value.
func Set[T any](value T) wire.Optional[T] { return wire.Set(value) }

// Null returns a field that clears what it names.
func Null[T any]() wire.Optional[T] { return wire.Null[T]() }

// Ref names a link. An empty Domain is the default one.
type Ref struct{ Code, Domain string }

func (r Ref) path(rest string, query url.Values) string {
	if r.Domain != "" {
		if query == nil {
			query = url.Values{}
		}
		query.Set("domain", r.Domain)
	}
	return withQuery("/api/v1/urls/"+url.PathEscape(r.Code)+rest, query)
}

func withQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

func repeatable() map[string]string { return map[string]string{"Idempotency-Key": rand.Text()} }

// Create makes a link. reused means that a plain request met its earlier link.
func (c *Client) Create(ctx context.Context, request CreateLink) (link *Link, reused bool, err error) {
	call := &call{method: http.MethodPost, path: "/api/v1/urls", in: request, headers: repeatable()}
	link, err = fetch[Link](ctx, c, call)
	return link, call.status == http.StatusOK, err
}

// CreateBatch makes up to 1,000 links, and returns what came of each.
func (c *Client) CreateBatch(ctx context.Context, requests []CreateLink) ([]BatchItem, error) {
	result, err := fetch[wire.BatchResult](ctx, c, &call{method: http.MethodPost, path: "/api/v1/urls/batch", in: wire.Batch{Items: requests}, headers: repeatable()})
	if err != nil {
		return nil, err
	}
	return result.Items, nil
}

// Get reads a link.
func (c *Client) Get(ctx context.Context, ref Ref) (*Link, error) {
	return fetch[Link](ctx, c, &call{method: http.MethodGet, path: ref.path("", nil)})
}

// Update changes the fields that the patch has.
func (c *Client) Update(ctx context.Context, ref Ref, patch PatchLink) (*Link, error) {
	return fetch[Link](ctx, c, &call{method: http.MethodPatch, path: ref.path("", nil), in: patch})
}

// Delete removes a link.
func (c *Client) Delete(ctx context.Context, ref Ref) error {
	call := &call{method: http.MethodDelete, path: ref.path("", nil)}
	if err := c.do(ctx, call); !call.repeated || StatusOf(err) != http.StatusNotFound {
		return err
	}
	return nil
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
