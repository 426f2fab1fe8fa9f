package api

import (
	"context"
	"net/http"
	"strings"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/qr"
	"hopring/internal/wire"
	"hopring/node"
)

func (r rest) linkRoutes() {
	register(r, users, "POST /api/v1/urls", creating("create-link", "Create a link"), r.createLink)
	register(r, users, "POST /urls", creating("create-link-short", "The same as POST /api/v1/urls"), r.createLink)
	register(r, users, "POST /api/v1/urls/batch", bulk(describe("create-links", "Create up to 1,000 links")), r.createLinks)
	register(r, users, "GET /api/v1/urls/{code}", describe("get-link", "Read a link"), r.getLink)
	register(r, users, "PATCH /api/v1/urls/{code}", describe("update-link", "Change the fields that are named"), r.updateLink)
	register(r, users, "PUT /api/v1/urls/{code}", describe("put-link", "The same as PATCH"), r.updateLink)
	register(r, users, "DELETE /api/v1/urls/{code}", describe("delete-link", "Delete a link"), r.deleteLink)
	register(r, users, "GET /api/v1/urls/{code}/history", describe("get-history", "A link's last 20 changes, newest first"), r.getHistory)
	register(r, users, "GET /api/v1/urls/{code}/qr", answering(describe("get-qr", "A QR code of the short URL"), "image/png", "image/svg+xml"), r.getQR)
}

// LinkPath names a link.
type LinkPath struct {
	Code   string `path:"code" maxLength:"800" doc:"With / written as %2F."`
	Domain string `query:"domain" doc:"Left out, the default domain."`
}

func (p LinkPath) subject(e *exchange) (*pb.Subject, error) {
	domain, err := e.domain(p.Domain)
	code := norm.NFC.String(p.Code)
	return &pb.Subject{Key: link.Key(domain, code), Code: code, Caller: e.caller}, err
}

// LinkChange names a link, and perhaps the revision that it must still be at.
type LinkChange struct {
	LinkPath
	IfMatch string `header:"If-Match" maxLength:"1000" doc:"Refuse with 412 unless the link still has this ETag."`
}

func (c LinkChange) subject(e *exchange) (*pb.Subject, error) {
	s, err := c.LinkPath.subject(e)
	s.IfMatch = entityTags(c.IfMatch)
	return s, err
}

// entityTags reads an If-Match header. Proxies that compress make an ETag weak, and shells eat its quotes.
func entityTags(header string) (tags []string) {
	if header == "" || header == "*" {
		return nil
	}
	for tag := range strings.SplitSeq(strings.ToValidUTF8(header, "?"), ",") {
		tags = append(tags, `"`+strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)+`"`)
	}
	return tags
}

type linkAnswer struct {
	Status int
	ETag   string `header:"ETag"`
	Body   *wire.Link
}

func (s *Server) getLink(ctx context.Context, in *LinkPath) (*linkAnswer, error) {
	e := exchangeOf(ctx)
	subject, err := in.subject(e)
	if err != nil {
		return nil, err
	}
	stored, err := s.node.Get(ctx, subject)
	return e.answer(http.StatusOK, stored, err)
}

func (s *Server) updateLink(ctx context.Context, in *struct {
	LinkChange
	Body wire.PatchLink
}) (*linkAnswer, error) {
	e := exchangeOf(ctx)
	subject, err := in.subject(e)
	if err != nil {
		return nil, err
	}
	edit, err := s.edit(ctx, subject, &in.Body)
	if err != nil {
		return nil, err
	}
	stored, err := s.node.Update(ctx, subject, edit)
	return e.answer(http.StatusOK, stored, err)
}

func (s *Server) deleteLink(ctx context.Context, in *LinkChange) (*nothing, error) {
	subject, err := in.subject(exchangeOf(ctx))
	if err != nil {
		return nil, err
	}
	return nil, s.node.Delete(ctx, subject)
}

func (e *exchange) answer(status int, stored node.Stored, err error) (*linkAnswer, error) {
	if err != nil {
		return nil, err
	}
	shown := e.show(stored)
	return &linkAnswer{Status: status, ETag: shown.ETag, Body: shown}, nil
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
