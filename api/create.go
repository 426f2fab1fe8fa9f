package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/node"
)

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

// creation checks a request for a link. A fault is left in the creation.
func (s *Server) creation(e *exchange, in *wire.CreateLink, now time.Time) *node.Creation {
	edit, err := s.read(e, wire.Set(in.LongURL), &in.LinkFields)
	if err != nil {
		return &node.Creation{Err: err}
	}
	l := edit.Values
	l.Reusable = len(edit.Fields) == 1 && in.CustomAlias == "" && (in.Reuse == nil || *in.Reuse)
	if lifetime := e.view.Settings.DefaultExpiry; !in.ExpirationDate.Given && lifetime > 0 {
		if l.ExpiresAt = now.Add(lifetime).UnixMilli(); link.Expired(l.ExpiresAt, l.StartsAt) {
			return &node.Creation{Err: link.Invalid("starts_at", "is after the default expiry; give an expiration_date too")}
		}
	}
	if link.Expired(l.ExpiresAt, now.UnixMilli()) {
		return &node.Creation{Err: link.Invalid("expiration_date", `is in the past; give a later time, or "never"`)}
	}
	if l.Custom = in.CustomAlias != ""; l.Custom {
		if l.Code, err = link.ParseAlias(in.CustomAlias); err != nil {
			return &node.Creation{Err: &link.FieldError{Field: "custom_alias", Err: err}}
		}
	}
	domain, err := e.domain(in.Domain)
	return &node.Creation{Stored: node.Stored{Link: l, Domain: domain}, Err: err}
}
