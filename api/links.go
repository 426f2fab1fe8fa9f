package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
	"hopring/internal/pb"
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
}

func creating(id, summary string) huma.Operation {
	op := withStatus(describe(id, summary), http.StatusCreated)
	op.Responses = map[string]*huma.Response{"200": {
		Description: "A plain request met its earlier link",
		Content:     map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Ref: "#/components/schemas/Link"}}},
	}}
	return op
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

func (s *Server) createLink(ctx context.Context, in *struct {
	Repeatable
	Body wire.CreateLink
}) (*linkAnswer, error) {
	e := exchangeOf(ctx)
	c := s.create(ctx, e.caller.User, in.IdempotencyKey, in.Body)[0]
	return e.answer(createStatus(c), c.Stored, c.Err)
}

// create checks and makes links for an owner.
func (s *Server) create(ctx context.Context, owner, idempotencyKey string, requests ...wire.CreateLink) []*node.Creation {
	e, now := exchangeOf(ctx), time.Now()
	creations := make([]*node.Creation, len(requests))
	for i := range requests {
		c := s.creation(e, &requests[i], now)
		if creations[i] = c; c.Err != nil {
			continue
		}
		link.Stamp(c.Link, now, i)
		if c.Link.Owner = owner; idempotencyKey != "" {
			c.Link.Request = link.Request(owner, idempotencyKey+"\n"+strconv.Itoa(i))
		}
	}
	s.newWalk(ctx).refuseLoops(creations)
	s.node.Create(e.caller, creations...)
	return creations
}

func createStatus(c *node.Creation) int {
	if c.Outcome == pb.Outcome_OUTCOME_REUSED {
		return http.StatusOK
	}
	return http.StatusCreated
}

func (s *Server) createLinks(ctx context.Context, in *struct {
	Repeatable
	Body wire.Batch
}) (*body[wire.BatchResult], error) {
	e := exchangeOf(ctx)
	if !e.caller.Admin {
		// The guard has counted one. A batch is never refused for its size; the next write waits instead.
		s.limits.writes.Charge(e.view.Settings.Writes, []byte(e.caller.User), len(in.Body.Items)-1)
	}
	creations := s.create(ctx, e.caller.User, in.IdempotencyKey, in.Body.Items...)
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
