package api

import (
	"context"
	"encoding/base64"
	"strings"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/qr"
	"hopring/internal/wire"
	"hopring/node"
)

func (r rest) listRoutes() {
	register(r, users, "GET /api/v1/urls", describe("list-links", "List the caller's links, or all for an admin, newest first"), r.listLinks)
	register(r, users, "GET /api/v1/urls/{code}/history", describe("get-history", "A link's last 20 changes, newest first"), r.getHistory)
	register(r, users, "GET /api/v1/urls/{code}/qr", answering(describe("get-qr", "A QR code of the short URL"), "image/png", "image/svg+xml"), r.getQR)
}

// Paging asks for part of a list.
type Paging struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" maxLength:"2000" doc:"The next_cursor of the page before."`
}

// The prefix tells a cursor from other text.
const cursorPrefix = "c."

func (p Paging) position() ([]byte, error) {
	encoded, ours := strings.CutPrefix(p.Cursor, cursorPrefix)
	position, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || p.Cursor != "" && !ours {
		return nil, link.Invalid("cursor", "this is not a next_cursor from this list; leave it out to start again")
	}
	return position, nil
}

func paged[T any](items []T, next []byte) *body[wire.Page[T]] {
	page := wire.Page[T]{Items: append([]T{}, items...)}
	if next != nil {
		page.NextCursor = new(cursorPrefix + base64.RawURLEncoding.EncodeToString(next))
	}
	return &body[wire.Page[T]]{page}
}

// pageOf answers for a list that is sorted by name. read returns up to so many, from a name on.
func pageOf[T any](p Paging, read func(from string, limit int) []T, name func(T) string) (*body[wire.Page[T]], error) {
	from, err := p.position()
	if err != nil {
		return nil, err
	}
	items := read(string(from), p.Limit+1)
	if len(items) <= p.Limit {
		return paged(items, nil), nil
	}
	return paged(items[:p.Limit], []byte(name(items[p.Limit]))), nil
}

// Filtering picks links.
type Filtering struct {
	Text   string `query:"q" maxLength:"1000" doc:"Text in the code, destination, title or tags, in any letter case."`
	Tag    string `query:"tag"`
	URL    string `query:"long_url" doc:"The whole destination."`
	Owner  string `query:"owner" doc:"Only an admin may name another."`
	Domain string `query:"domain" doc:"Left out, all domains."`
}

func (f Filtering) filter(e *exchange) (_ *pb.Filter, err error) {
	filter := &pb.Filter{Tag: strings.TrimSpace(f.Tag), Url: strings.TrimSpace(f.URL), Text: string(link.AppendFolded(nil, norm.NFC.Bytes([]byte(f.Text))))}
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

func (s *Server) getHistory(ctx context.Context, in *LinkPath) (*body[wire.List[wire.Change]], error) {
	subject, err := in.subject(exchangeOf(ctx))
	if err != nil {
		return nil, err
	}
	l, changes, err := s.node.History(ctx, subject)
	if err != nil {
		return nil, err
	}
	var items []wire.Change
	for _, c := range changes {
		items = append(items, showChange(c))
	}
	if l.Revision < link.KeptChanges {
		items = append(items, wire.Change{User: l.Owner, At: utc(l.CreatedAt), Action: "created", Fields: []wire.FieldChange{}})
	}
	return newList(items), nil
}

func newList[T any](items []T) *body[wire.List[T]] {
	return &body[wire.List[T]]{wire.List[T]{Items: append([]T{}, items...)}}
}

func (s *Server) getQR(ctx context.Context, in *struct {
	LinkPath
	Format string `query:"format" default:"png" enum:"png,svg"`
	Size   int    `query:"size" default:"512" minimum:"64" maximum:"2048" doc:"The least width, in pixels."`
}) (*document, error) {
	shown, err := s.getLink(ctx, &in.LinkPath)
	if err != nil {
		return nil, err
	}
	code, err := qr.New(shown.Body.ShortURL)
	if err != nil {
		return nil, link.Invalid("code", "the short URL is too long for a QR code")
	}
	if in.Format == "svg" {
		return &document{"image/svg+xml", code.SVG(in.Size)}, nil
	}
	picture, err := code.PNG(in.Size)
	return &document{"image/png", picture}, err
}
