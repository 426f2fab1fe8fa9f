package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"hopring/internal/auth"
	"hopring/internal/limit"
	"hopring/internal/link"
	"hopring/internal/vanity"
	"hopring/internal/wire"
	"hopring/node"
)

// retryAfter is in seconds, and about what an election takes.
const retryAfter = "1"

// statuses maps the errors that callers can do something about. Any other is a logged 500.
var statuses = []struct {
	err    error
	status int
}{
	{errNoKey, http.StatusUnauthorized},
	{errBadKey, http.StatusUnauthorized},
	{errRestored, http.StatusUnauthorized},
	{errDisabled, http.StatusUnauthorized},
	{errBadLogin, http.StatusUnauthorized},
	{auth.ErrBadToken, http.StatusUnauthorized},
	{auth.ErrExpiredToken, http.StatusUnauthorized},
	{link.ErrChanged, http.StatusPreconditionFailed},
	{vanity.ErrChanged, http.StatusPreconditionFailed},
	{vanity.ErrNoEnvironment, http.StatusNotFound},
	{link.ErrNotOwner, http.StatusForbidden},
	{link.ErrNotFound, http.StatusNotFound},
	{node.ErrNoSuchNode, http.StatusNotFound},
	{link.ErrTaken, http.StatusConflict},
	{link.ErrKeyMisused, http.StatusUnprocessableEntity},
	{node.ErrUnavailable, http.StatusServiceUnavailable},
	{node.ErrDiskFull, http.StatusServiceUnavailable},
	{node.ErrStarting, http.StatusServiceUnavailable},
	{node.ErrRestoring, http.StatusServiceUnavailable},
	{node.ErrDoubted, http.StatusServiceUnavailable},
}

func problem(status int, detail string) *wire.Problem {
	return &wire.Problem{Title: http.StatusText(status), Status: status, Detail: detail}
}

func tooLarge() *wire.Problem {
	return problem(http.StatusRequestEntityTooLarge,
		fmt.Sprintf("the body is over the limit of %d MB, or for a batch %d MB from a user and %d MB from an admin, or %d MB for a vanity file, or %d KB without a key that may write; send less at a time",
			maxBody>>20, maxUserBody>>20, maxBulkBody>>20, vanity.MaxFile>>20, smallBody>>10))
}

func (s *Server) problemFor(err error) *wire.Problem {
	if p, ok := errors.AsType[*wire.Problem](err); ok {
		return p
	}
	if field, ok := errors.AsType[*link.FieldError](err); ok {
		p := problem(http.StatusUnprocessableEntity, field.Error())
		p.Errors = []wire.Fault{{Field: field.Field, Message: field.Err.Error()}}
		return p
	}
	if faults, ok := errors.AsType[vanity.Faults](err); ok {
		p := problem(http.StatusUnprocessableEntity, faults.Error())
		p.Errors = faults.Wire()
		return p
	}
	if exceeded, ok := errors.AsType[*limit.Exceeded](err); ok {
		p := problem(http.StatusTooManyRequests, err.Error())
		p.RetryAfter = exceeded.Seconds()
		return p
	}
	if errors.As(err, new(node.Refusal)) {
		return problem(http.StatusConflict, err.Error())
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return problem(known.status, err.Error())
		}
	}
	s.cfg.Log.Error("a request failed", "error", err)
	return problem(http.StatusInternalServerError, "something went wrong in this node; its log says what")
}

// refusal is problemFor for the answer to a whole request, whose Retry-After it sets.
func (s *Server) refusal(ctx *fasthttp.RequestCtx, err error) *wire.Problem {
	p := s.problemFor(err)
	if p.RetryAfter > 0 {
		ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, strconv.Itoa(p.RetryAfter))
	}
	return p
}

func writeProblem(ctx *fasthttp.RequestCtx, p *wire.Problem) {
	setStatus(ctx, p.Status)
	ctx.SetContentType(p.ContentType(""))
	_ = json.NewEncoder(ctx).Encode(p) // Writing to a response's buffer cannot fail.
}

// setStatus also sets the headers that go with a status.
func setStatus(ctx *fasthttp.RequestCtx, status int) {
	ctx.SetStatusCode(status)
	switch status {
	case http.StatusServiceUnavailable:
		ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, retryAfter)
	case http.StatusUnauthorized:
		ctx.Response.Header.Set(fasthttp.HeaderWWWAuthenticate, "Bearer")
	}
}

// huma has these for the whole program.
func init() {
	huma.NewError = validationProblem
	// The decoder takes a name in any letter case, so one that was not checked could override one that was.
	huma.ValidateStrictCasing = true
}

// validationProblem puts huma's findings into the detail, and leaves out the values, which may be secret.
func validationProblem(status int, message string, errs ...error) huma.StatusError {
	if status == http.StatusRequestEntityTooLarge {
		return tooLarge()
	}
	const most = 10
	p, details := problem(status, message), []string{}
	for _, err := range errs[:min(len(errs), most)] {
		found, ok := errors.AsType[*huma.ErrorDetail](err)
		if !ok {
			continue
		}
		fault := wire.Fault{Field: found.Location, Message: found.Message}
		if _, field, nested := strings.Cut(found.Location, "."); nested {
			fault.Field = field
		}
		switch {
		case status == http.StatusBadRequest:
			fault.Message = "not valid JSON: " + fault.Message
		case fault.Message == "unexpected property":
			fault.Message = "unknown field; /api/v1/openapi.json lists the fields"
		}
		p.Errors, details = append(p.Errors, fault), append(details, fault.Field+": "+fault.Message)
	}
	if len(details) > 0 {
		p.Detail = strings.Join(details, "; ")
	}
	return p
}
