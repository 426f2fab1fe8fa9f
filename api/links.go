package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/node"
)

func (r rest) linkRoutes() {
	create := withStatus(describe("create-link", "Create a link"), http.StatusCreated)
	create.Responses = map[string]*huma.Response{"200": {
		Description: "A plain request met its earlier link",
		Content:     map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Ref: "#/components/schemas/Link"}}},
	}}
	register(r, admins, "POST /api/v1/urls", create, r.createLink)
	register(r, admins, "POST /urls", huma.Operation{Hidden: true}, r.createLink)
	register(r, admins, "POST /api/v1/urls/batch", bulk(describe("create-links", "Create up to 1,000 links")), r.createLinks)
	register(r, admins, "GET /api/v1/urls/{code}", describe("get-link", "Read a link"), r.getLink)
	register(r, admins, "PATCH /api/v1/urls/{code}", describe("update-link", "Change the fields that are named"), r.updateLink)
	register(r, admins, "PUT /api/v1/urls/{code}", describe("put-link", "The same as PATCH"), r.updateLink)
	register(r, admins, "DELETE /api/v1/urls/{code}", describe("delete-link", "Delete a link"), r.deleteLink)
}

// Repeatable is exported only because huma skips embedded types that are not.
type Repeatable struct {
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"255" doc:"Makes the request safe to repeat, on any node."`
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

type linkAnswer struct {
	Status int
	Body   *wire.Link
}

func (s *Server) createLink(ctx context.Context, in *struct {
	Repeatable
	Body wire.CreateLink
}) (*linkAnswer, error) {
	e := exchangeOf(ctx)
	c := e.creation(&in.Body, in.IdempotencyKey, time.Now())
	if s.node.Create(e.caller, c); c.Err != nil {
		return nil, c.Err
	}
	return &linkAnswer{Status: createStatus(c), Body: e.show(c.Stored)}, nil
}

func createStatus(c *node.Creation) int {
	if c.Reused {
		return http.StatusOK
	}
	return http.StatusCreated
}

func (s *Server) createLinks(ctx context.Context, in *struct {
	Repeatable
	Body wire.Batch
}) (*body[wire.BatchResult], error) {
	e, now := exchangeOf(ctx), time.Now()
	creations := make([]*node.Creation, len(in.Body.Items))
	for i := range in.Body.Items {
		key := in.IdempotencyKey
		if key != "" {
			key += "\n" + strconv.Itoa(i) // No header can hold a line break, so this is no other request's key.
		}
		creations[i] = e.creation(&in.Body.Items[i], key, now)
	}
	s.node.Create(e.caller, creations...)
	items := make([]wire.BatchItem, len(creations))
	for i, c := range creations {
		if c.Err != nil {
			p := s.problemFor(c.Err)
			items[i] = wire.BatchItem{Status: p.Status, Error: p}
		} else {
			items[i] = wire.BatchItem{Status: createStatus(c), Link: e.show(c.Stored)}
		}
	}
	return &body[wire.BatchResult]{wire.BatchResult{Items: items}}, nil
}

func (s *Server) getLink(ctx context.Context, in *LinkPath) (*linkAnswer, error) {
	e := exchangeOf(ctx)
	subject, err := in.subject(e)
	if err != nil {
		return nil, err
	}
	return e.answer(s.node.Get(ctx, subject))
}

func (s *Server) updateLink(ctx context.Context, in *struct {
	LinkPath
	Body wire.PatchLink
}) (*linkAnswer, error) {
	e := exchangeOf(ctx)
	subject, err := in.subject(e)
	if err != nil {
		return nil, err
	}
	edit, err := e.edit(subject, &in.Body)
	if err != nil {
		return nil, err
	}
	return e.answer(s.node.Update(ctx, subject, edit))
}

func (s *Server) deleteLink(ctx context.Context, in *LinkPath) (*nothing, error) {
	subject, err := in.subject(exchangeOf(ctx))
	if err != nil {
		return nil, err
	}
	return nil, s.node.Delete(ctx, subject)
}

func (e *exchange) answer(stored node.Stored, err error) (*linkAnswer, error) {
	if err != nil {
		return nil, err
	}
	return &linkAnswer{Status: http.StatusOK, Body: e.show(stored)}, nil
}
