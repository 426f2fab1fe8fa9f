package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"hopring/internal/wire"
)

// Domains lists the domains, starting with "default".
func (c *Client) Domains(ctx context.Context) ([]Domain, error) {
	return fetchList[Domain](ctx, c, "/api/v1/domains")
}

// CreateDomain registers a domain.
func (c *Client) CreateDomain(ctx context.Context, name string, fields DomainFields) (*Domain, error) {
	return fetch[Domain](ctx, c, &call{method: http.MethodPost, path: "/api/v1/domains", in: Domain{Name: name, DomainFields: fields}, once: true})
}

// UpdateDomain changes the destinations that fields has.
func (c *Client) UpdateDomain(ctx context.Context, name string, fields DomainFields) (*Domain, error) {
	return fetch[Domain](ctx, c, &call{method: http.MethodPatch, path: "/api/v1/domains/" + url.PathEscape(name), in: fields})
}

// DeleteDomain removes a domain that has no links.
func (c *Client) DeleteDomain(ctx context.Context, name string) error {
	return c.remove(ctx, &call{path: "/api/v1/domains/" + url.PathEscape(name)})
}

// Blocklist yields every blocked host.
func (c *Client) Blocklist(ctx context.Context) iter.Seq2[string, error] {
	return fetchAll[string](ctx, c, "/api/v1/blocklist", url.Values{}, maxPage)
}

// ChangeBlocklist blocks and unblocks any number of hosts, and returns how many are blocked then.
func (c *Client) ChangeBlocklist(ctx context.Context, add, remove []string) (total int, err error) {
	take := func(hosts *[]string) (part []string) {
		n := min(len(*hosts), wire.MaxBlocklistChange)
		part, *hosts = (*hosts)[:n], (*hosts)[n:]
		return part
	}
	for {
		size, err := fetch[wire.BlocklistSize](ctx, c, &call{method: http.MethodPatch, path: "/api/v1/blocklist", in: wire.BlocklistChange{Add: take(&add), Remove: take(&remove)}})
		if err != nil {
			return 0, err
		}
		if len(add)+len(remove) == 0 {
			return size.Total, nil
		}
	}
}
