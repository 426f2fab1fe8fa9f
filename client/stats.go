package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// Span is some UTC days, such as 2030-12-01 to 2030-12-31. Either end may be empty.
type Span struct{ From, To string }

func (s Span) call(path string, query url.Values) *call {
	query["from"], query["to"] = []string{s.From}, []string{s.To}
	return &call{method: http.MethodGet, path: withQuery(path, query)}
}

// Stats returns a link's clicks.
func (c *Client) Stats(ctx context.Context, ref Ref, span Span) (*Stats, error) {
	return fetch[Stats](ctx, c, span.call("/api/v1/urls/"+url.PathEscape(ref.Code)+"/stats", url.Values{"domain": {ref.Domain}}))
}

// Overview returns the clicks of an owner's links. With no owner they are the caller's, or all for an admin.
func (c *Client) Overview(ctx context.Context, owner string, span Span) (*Overview, error) {
	return fetch[Overview](ctx, c, span.call("/api/v1/stats", url.Values{"owner": {owner}}))
}

// VanityStats returns an environment's most clicked paths.
func (c *Client) VanityStats(ctx context.Context, environment string, span Span, limit int) (*VanityStats, error) {
	return fetch[VanityStats](ctx, c, span.call(environmentPath(environment)+"/stats", url.Values{"limit": {strconv.Itoa(limit)}}))
}

// PathStats returns the clicks of a vanity path, such as join/share.
func (c *Client) PathStats(ctx context.Context, environment, path string, span Span) (*Stats, error) {
	return fetch[Stats](ctx, c, span.call(environmentPath(environment)+"/stats/"+url.PathEscape(path), url.Values{}))
}

// Hot returns the hottest links and shards of the last minute.
func (c *Client) Hot(ctx context.Context) (*Hot, error) {
	return fetch[Hot](ctx, c, &call{method: http.MethodGet, path: "/api/v1/cluster/hot"})
}
