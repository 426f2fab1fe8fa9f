package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"hopring/internal/wire"
)

const maxPage = 1000

// fetch makes a call and returns its answer.
func fetch[T any](ctx context.Context, c *Client, call *call) (*T, error) {
	out := new(T)
	call.out = out
	if err := c.do(ctx, call); err != nil {
		return nil, err
	}
	return out, nil
}

func fetchList[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	list, err := fetch[wire.List[T]](ctx, c, &call{method: http.MethodGet, path: path})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// fetchAll follows a list's cursors for as long as its caller goes on. An error ends it.
func fetchAll[T any](ctx context.Context, c *Client, path string, query url.Values, pageSize int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		query.Set("limit", strconv.Itoa(pageSize))
		for cursor := new(""); cursor != nil; {
			query.Set("cursor", *cursor)
			page, err := fetch[wire.Page[T]](ctx, c, &call{method: http.MethodGet, path: withQuery(path, query)})
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			cursor = page.NextCursor
		}
	}
}

// remove makes a DELETE. If an earlier attempt may have done it, finding nothing is success.
func (c *Client) remove(ctx context.Context, call *call) error {
	call.method = http.MethodDelete
	if err := c.do(ctx, call); !call.repeated || StatusOf(err) != http.StatusNotFound {
		return err
	}
	return nil
}

// withQuery adds the parameters that are not empty.
func withQuery(path string, query url.Values) string {
	given := url.Values{}
	for name, values := range query {
		if values[0] != "" {
			given[name] = values
		}
	}
	if len(given) == 0 {
		return path
	}
	return path + "?" + given.Encode()
}
