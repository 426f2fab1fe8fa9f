package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"hopring/internal/wire"
)

// outage is how long an import waits for a cluster that takes no writes.
const outage = 30 * time.Second

// ImportRows imports up to 1,000 rows, and returns what came of each. It waits out the limit on writes, and an election.
func (c *Client) ImportRows(ctx context.Context, batch *ImportBatch) ([]RowResult, error) {
	for end := time.Now().Add(outage); ; {
		results, err := fetch[wire.List[RowResult]](ctx, c, &call{method: http.MethodPost, path: "/api/v1/imports/rows", in: batch})
		if err == nil {
			return results.Items, nil
		}
		if status := StatusOf(err); status != http.StatusTooManyRequests && (status != http.StatusServiceUnavailable || time.Now().After(end)) {
			return nil, err
		}
		if err := waitOut(ctx, err); err != nil {
			return nil, err
		}
	}
}

// Export writes the links that pass a filter to w, as "jsonl" or "csv".
func (c *Client) Export(ctx context.Context, w io.Writer, format string, f Filter) error {
	query := f.query()
	query.Set("format", format)
	resp, err := c.download(ctx, withQuery("/api/v1/export", query))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if _, err := io.Copy(w, resp.Body); err != nil {
		return fmt.Errorf("the export was cut short: %w", err)
	}
	return nil
}
