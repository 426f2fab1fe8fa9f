package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"hopring/internal/wire"
)

// Status describes the cluster.
func (c *Client) Status(ctx context.Context) (*Status, error) {
	return fetch[Status](ctx, c, &call{method: http.MethodGet, path: "/api/v1/cluster"})
}

// Remove starts removing a node, or with dryRun only says what that would move. It is done when Status no longer lists the node.
func (c *Client) Remove(ctx context.Context, name string, force, dryRun bool) (*Removal, error) {
	query := url.Values{"force": {strconv.FormatBool(force)}, "dry_run": {strconv.FormatBool(dryRun)}}
	return fetch[Removal](ctx, c, &call{method: http.MethodDelete, path: withQuery("/api/v1/cluster/nodes/"+url.PathEscape(name), query)})
}

// Verify compares the replicas of a group: a shard's number, or "control".
func (c *Client) Verify(ctx context.Context, group string) (*Verification, error) {
	return fetch[Verification](ctx, c, &call{method: http.MethodPost, path: "/api/v1/cluster/groups/" + url.PathEscape(group) + "/verify", limit: time.Hour})
}

// Settings lists the settings.
func (c *Client) Settings(ctx context.Context) ([]Setting, error) {
	return fetchList[Setting](ctx, c, "/api/v1/settings")
}

// SetSetting changes a setting on every node. A nil value puts the default back.
func (c *Client) SetSetting(ctx context.Context, name string, value *string) error {
	return c.do(ctx, &call{method: http.MethodPut, path: "/api/v1/settings/" + url.PathEscape(name), in: wire.SetSetting{Value: value}})
}
