package api

import (
	"context"
	"strings"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/node"
)

func (r rest) listRoutes() {
	register(r, users, "GET /api/v1/urls", describe("list-links", "List the caller's links, or all for an admin, newest first"), r.listLinks)
}

// Filtering picks links.
type Filtering struct {
	Text   string `query:"q" maxLength:"1000" doc:"Text in the code, destination, title or tags, in any letter case; or a whole short URL."`
	Tag    string `query:"tag"`
	URL    string `query:"long_url" doc:"The whole destination."`
	Owner  string `query:"owner" doc:"Only an admin may name another."`
	Domain string `query:"domain" doc:"Left out, all domains."`
}

func (f Filtering) filter(e *exchange) (_ *pb.Filter, err error) {
	filter := &pb.Filter{Tag: strings.TrimSpace(f.Tag), Url: strings.TrimSpace(f.URL), Text: string(link.AppendFolded(nil, norm.NFC.Bytes([]byte(f.Text))))}
	filter.TextKey, _ = (&walk{exchange: e}).ownLink(strings.TrimSpace(f.Text))
	if filter.Owner, err = e.whose(f.Owner); err == nil && f.Domain != "" {
		filter.Domain = new("")
		*filter.Domain, err = e.domain(f.Domain)
	}
	return filter, err
}

func (s *Server) listLinks(ctx context.Context, in *struct {
	Paging
	Filtering
}) (*body[wire.Page[wire.Link]], error) {
	e := exchangeOf(ctx)
	filter, err := in.filter(e)
	if err != nil {
		return nil, err
	}
	cursor, err := in.position()
	if err != nil {
		return nil, err
	}
	found, next, err := s.node.List(ctx, &pb.ScanRequest{Filter: filter, After: cursor, Limit: uint32(in.Limit)})
	var links []wire.Link
	for _, f := range found {
		links = append(links, *e.show(node.Stored{Link: f.Link, Domain: f.Domain, Clicks: f.Clicks}))
	}
	return paged(links, next), err
}
