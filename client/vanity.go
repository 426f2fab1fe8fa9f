package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"hopring/internal/wire"
)

func environmentPath(name string) string {
	return "/api/v1/vanity/environments/" + url.PathEscape(name)
}

// Environments lists the vanity environments.
func (c *Client) Environments(ctx context.Context) ([]Environment, error) {
	return fetchList[Environment](ctx, c, "/api/v1/vanity/environments")
}

// SetEnvironment makes an environment, or changes the fields that are given.
func (c *Client) SetEnvironment(ctx context.Context, name string, fields SetEnvironment) (*Environment, error) {
	return fetch[Environment](ctx, c, &call{method: http.MethodPut, path: environmentPath(name), in: fields})
}

// Environment reads an environment.
func (c *Client) Environment(ctx context.Context, name string) (*Environment, error) {
	return fetch[Environment](ctx, c, &call{method: http.MethodGet, path: environmentPath(name)})
}

// RemoveEnvironment removes an environment. Its hosts answer 404.
func (c *Client) RemoveEnvironment(ctx context.Context, name string) error {
	return c.remove(ctx, &call{path: environmentPath(name)})
}

// VanityHistory returns who changed what in an environment, newest first.
func (c *Client) VanityHistory(ctx context.Context, environment string) ([]VanityEvent, error) {
	return fetchList[VanityEvent](ctx, c, environmentPath(environment)+"/history")
}

// Pull returns an environment's live file.
func (c *Client) Pull(ctx context.Context, environment string) (file []byte, err error) {
	err = c.do(ctx, &call{method: http.MethodGet, path: environmentPath(environment) + "/file", out: &file})
	return file, err
}

// Version returns a version's file.
func (c *Client) Version(ctx context.Context, number uint64) (file []byte, err error) {
	err = c.do(ctx, &call{method: http.MethodGet, path: "/api/v1/vanity/versions/" + strconv.FormatUint(number, 10), out: &file})
	return file, err
}

// TestURL says where a vanity URL goes, and why.
func (c *Client) TestURL(ctx context.Context, address string) (*VanityTest, error) {
	return fetch[VanityTest](ctx, c, &call{method: http.MethodGet, path: withQuery("/api/v1/vanity/test", url.Values{"url": {address}})})
}

// Releasing names the environment that a release is for, and how it is made.
type Releasing struct {
	Environment string
	// IfMatch, if not empty, is the ETag that the environment must still have.
	IfMatch string
	Note    string
	DryRun  bool
}

func (c *Client) release(ctx context.Context, r Releasing, method, verb string, in any) (*Release, error) {
	query := url.Values{"note": {r.Note}, "dry_run": {strconv.FormatBool(r.DryRun)}}
	return fetch[Release](ctx, c, &call{
		method: method, path: withQuery(environmentPath(r.Environment)+verb, query), in: in,
		headers: map[string]string{"If-Match": r.IfMatch}, once: !r.DryRun,
	})
}

// Push makes a file live as a new version. A Problem lists its faults.
func (c *Client) Push(ctx context.Context, r Releasing, file []byte) (*Release, error) {
	return c.release(ctx, r, http.MethodPut, "/file", file)
}

// Promote makes another environment's version live, now or later.
func (c *Client) Promote(ctx context.Context, r Releasing, p Promotion) (*Release, error) {
	return c.release(ctx, r, http.MethodPost, "/promote", p)
}

// RollBack returns to a version or, for zero, to the one before.
func (c *Client) RollBack(ctx context.Context, r Releasing, to uint64) (*Release, error) {
	return c.release(ctx, r, http.MethodPost, "/rollback", wire.Rollback{To: to})
}

// Cancel cancels what is waiting to go live.
func (c *Client) Cancel(ctx context.Context, r Releasing) (*Release, error) {
	return c.release(ctx, r, http.MethodPost, "/cancel", nil)
}

// Refresh fetches the source and makes it live, without the delay.
func (c *Client) Refresh(ctx context.Context, r Releasing) (*Release, error) {
	return c.release(ctx, r, http.MethodPost, "/refresh", nil)
}
