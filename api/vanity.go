package api

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/vanity"
	"hopring/internal/wire"
)

const environmentPath = "/api/v1/vanity/environments/{environment}"

func (r rest) vanityRoutes() {
	register(r, editors, "GET /api/v1/vanity/environments", describe("list-environments", "List the vanity environments"), r.listEnvironments)
	register(r, editors, "GET "+environmentPath, describe("get-environment", "Read an environment"), r.getEnvironment)
	register(r, admins, "PUT "+environmentPath, describe("set-environment", "Make an environment, or change the fields that are named"), r.setEnvironment)
	register(r, admins, "DELETE "+environmentPath, describe("remove-environment", "Remove an environment; its hosts answer 404"), r.removeEnvironment)
	register(r, editors, "GET "+environmentPath+"/history", describe("get-vanity-history", "Who changed what and when, newest first"), r.getVanityHistory)
	register(r, editors, "GET "+environmentPath+"/file", answering(describe("pull", "The live file, as it was written"), "text/plain"), r.pull)
	register(r, editors, "PUT "+environmentPath+"/file", takingFile(describe("push", "Make a file live as a new version")), r.push)
	register(r, editors, "POST "+environmentPath+"/promote", describe("promote", "Make another environment's version live here, now or later"), r.promote)
	register(r, editors, "POST "+environmentPath+"/rollback", describe("roll-back", "Go back to an earlier version"), r.rollBack)
	register(r, editors, "POST "+environmentPath+"/cancel", describe("cancel", "Cancel what is waiting to go live"), r.cancelRelease)
	register(r, editors, "POST "+environmentPath+"/refresh", describe("refresh", "Fetch the source and make it live, without the delay"), r.refresh)
	register(r, editors, "GET /api/v1/vanity/versions/{version}", answering(describe("get-version", "A version's file, as it was written"), "text/plain"), r.getVersion)
	register(r, editors, "POST /api/v1/vanity/check", takingFile(describe("check-file", "Check a file, and change nothing")), r.checkFile)
	register(r, editors, "GET /api/v1/vanity/diff", describe("diff", "What changes between two environments or versions"), r.diff)
	register(r, editors, "GET /api/v1/vanity/test", describe("test-url", "Where a URL goes, and why"), r.testURL)
}

func takingFile(op huma.Operation) huma.Operation {
	op.MaxBodyBytes = vanity.MaxFile + 1
	return op
}

// EnvironmentPath names an environment.
type EnvironmentPath struct {
	Environment string `path:"environment" maxLength:"100"`
}

func (e *exchange) environment(name string) (*pb.Environment, error) {
	if env := vanity.Environment(e.view.Vanity, strings.ToLower(name)); env != nil {
		return env, nil
	}
	return nil, fmt.Errorf("%s: %w", link.Clip(name), vanity.ErrNoEnvironment)
}

// vanityFile returns the file of a version, given by its number or by the environment in which it is live. That may be nil.
func (e *exchange) vanityFile(name string) (*pb.VanityFile, error) {
	number, err := strconv.ParseUint(strings.TrimPrefix(name, "v"), 10, 64)
	if err != nil {
		env, err := e.environment(name)
		return vanity.File(e.view.Vanity, e.view.VanityFile, env.GetLive()), err
	}
	if f := vanity.File(e.view.Vanity, e.view.VanityFile, number); f != nil {
		return f, nil
	}
	return nil, problem(http.StatusNotFound, fmt.Sprintf("version %d does not exist, or is too far back to have been kept", number))
}

// pull needs a quorum: what is pulled gets edited and pushed, and an old file would silently undo a release.
func (s *Server) pull(ctx context.Context, in *EnvironmentPath) (_ *document, err error) {
	e := exchangeOf(ctx)
	if e.view, err = s.node.FreshView(ctx); err != nil {
		return nil, err
	}
	env, err := e.environment(in.Environment)
	if err != nil {
		return nil, err
	}
	e.SetHeader("ETag", vanity.ETag(env))
	return e.vanityText(env.Name)
}

func (*Server) getVersion(ctx context.Context, in *struct {
	Version uint64 `path:"version"`
}) (*document, error) {
	return exchangeOf(ctx).vanityText(strconv.FormatUint(in.Version, 10))
}

func (e *exchange) vanityText(name string) (*document, error) {
	f, err := e.vanityFile(name)
	if err != nil {
		return nil, err
	}
	if f == nil {
		return nil, problem(http.StatusNotFound, "nothing is live in "+name+" yet")
	}
	text, err := vanity.Text(f)
	return &document{"text/plain; charset=utf-8", text}, err
}

func (*Server) checkFile(ctx context.Context, in *struct {
	NoCode  []string `query:"no_code" doc:"The subdomains that need no code."`
	RawBody []byte   `contentType:"text/plain"`
}) (*body[wire.VanityCheck], error) {
	noCode, err := vanity.ParseSubdomains(in.NoCode)
	if err != nil {
		return nil, &link.FieldError{Field: "no_code", Err: err}
	}
	checked, err := vanity.Check(in.RawBody, exchangeOf(ctx).view.VanityRules(&pb.Environment{NoCode: noCode}))
	if err != nil {
		return nil, err
	}
	return &body[wire.VanityCheck]{wire.VanityCheck{Subdomains: len(checked.Subdomains), Paths: len(checked.Paths)}}, nil
}

func (*Server) diff(ctx context.Context, in *struct {
	From string `query:"from" required:"true" doc:"An environment's name, or a version's number."`
	To   string `query:"to" required:"true"`
}) (*body[wire.VanityDiff], error) {
	e := exchangeOf(ctx)
	from, err := e.vanityFile(in.From)
	if err != nil {
		return nil, err
	}
	to, err := e.vanityFile(in.To)
	if err != nil {
		return nil, err
	}
	d, err := vanity.DiffFiles(from, to, math.MaxInt)
	return &body[wire.VanityDiff]{d}, err
}
