package api

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"hopring/internal/auth"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/node"
)

const servicePath = "/v1/urlservices/"

func (r rest) serviceRoutes() {
	register(r, users, "POST "+servicePath+"short", describe("shorten", "A plain create, in other words"), r.shorten)
	// Only described here: the redirect path serves it.
	r.api.OpenAPI().AddOperation(&huma.Operation{
		Tags: []string{r.tag}, OperationID: "follow", Summary: "The redirect, but 404 when the link has expired", Method: http.MethodGet, Path: servicePath + "{code}",
		Parameters: []*huma.Param{{Name: "code", In: "path", Required: true, Schema: &huma.Schema{Type: "string"}}},
		Responses:  map[string]*huma.Response{"302": {Description: "The redirect"}, "default": {Description: "A page for the visitor"}},
	})
}

func (s *Server) shorten(ctx context.Context, in *struct {
	Repeatable
	Body wire.ShortRequest
}) (*body[wire.ShortAnswer], error) {
	e := exchangeOf(ctx)
	// First, so that a bad URL leaves no new user behind.
	if _, err := e.destination(in.Body.LongURL); err != nil {
		return nil, &link.FieldError{Field: "longURL", Err: err}
	}
	owner, err := s.owner(ctx, in.Body.UserID)
	if err != nil {
		return nil, err
	}
	c := s.create(ctx, owner.Alias, in.IdempotencyKey, wire.CreateLink{LongURL: in.Body.LongURL})[0]
	if c.Err != nil {
		return nil, c.Err
	}
	return &body[wire.ShortAnswer]{wire.ShortAnswer{ShortURL: e.show(c.Stored).ShortURL}}, nil
}

// owner returns the user that a userID names. For an admin, an unknown one becomes a user who cannot log in.
func (s *Server) owner(ctx context.Context, userID any) (*pb.User, error) {
	e := exchangeOf(ctx)
	alias, isText := userID.(string)
	// Past 2⁵³ a number has lost digits, and would name someone else.
	if n, isNumber := userID.(float64); isNumber && n >= 0 && n < 1<<53 && n == float64(int64(n)) {
		alias = strconv.FormatInt(int64(n), 10)
	} else if !isText && userID != nil {
		return nil, link.Invalid("userID", "must be text, or a whole number of up to 15 digits")
	}
	if !e.caller.Admin || alias == "" || e.view.User(alias) != nil {
		return e.user(alias)
	}
	alias, err := auth.ParseAlias(alias)
	if err != nil {
		return nil, &link.FieldError{Field: "userID", Err: err}
	}
	// If another request has just made the user, so much the better.
	err = s.addUser(ctx, &pb.User{Alias: alias, CreatedAt: time.Now().UnixMilli()})
	if err != nil && !errors.As(err, new(node.Refusal)) {
		return nil, err
	}
	view, viewErr := s.node.FreshView(ctx)
	if viewErr != nil {
		return nil, viewErr
	}
	if u := view.User(alias); u != nil {
		return u, nil
	}
	return nil, err
}
