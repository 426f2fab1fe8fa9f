package api

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/valyala/fasthttp"

	"hopring/fsm"
	"hopring/internal/auth"
	"hopring/internal/pb"
)

// access is who may use a route. A read-only key may only GET.
type access int

const (
	// anyone, even before the node has a cluster. A credential is not looked at.
	anyone access = iota
	// guests need no credential, but one that they send must be good.
	guests
	users
	editors
	admins
	// keepers are admins whose key is not read-only, for reading what would let its holder become more.
	keepers
)

var (
	errNoKey    = errors.New("this needs an API key or a token; send the header Authorization: Bearer KEY")
	errBadKey   = errors.New("this API key is unknown or has been revoked; the first admin's is HOPRING_ADMIN_KEY, or in DIR/admin.key")
	errRestored = errors.New("this API key is unknown or has been revoked; the cluster has been restored from a backup, so use the keys of the one that was backed up")
	errDisabled = errors.New("this user has been disabled; ask an admin")
)

func forbidden(detail string) error { return problem(http.StatusForbidden, detail) }

// guard runs before a request's body is parsed, so a stranger costs little and learns nothing.
func (s *Server) guard(who access) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		e, _ := ctx.(*exchange)
		e.ctx.Response.Header.SetCanonical(headerCacheControl, noStore)
		e.ctx.Response.Header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
		err := s.admit(e, who)
		switch {
		case err != nil:
		case len(e.ctx.PostBody()) <= smallBody:
			next(ctx)
		case e.takesJSON() && countValues(e.ctx.PostBody()) > maxValues:
			err = problem(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body has over %d values; send less at a time", maxValues))
		case e.caller.GetAdmin():
			next(ctx)
		default:
			err = s.limits.large.Do(func() { next(ctx) })
		}
		if err != nil {
			writeProblem(e.ctx, s.refusal(e.ctx, err))
		}
	}
}

func (s *Server) admit(e *exchange, who access) (err error) {
	if who == anyone {
		return nil
	}
	e.caller, e.view, err = s.authenticate(e.Header(fasthttp.HeaderAuthorization))
	writes := e.route.op.Method != http.MethodGet
	switch {
	case who == guests && errors.Is(err, errNoKey):
		e.view, err = s.node.View()
		return err
	case err != nil:
		return err
	case who == editors && !e.caller.Editor:
		return forbidden("this is for editors and admins")
	case who >= admins && !e.caller.Admin:
		return forbidden("this is for admins")
	case e.caller.ReadOnly && (writes || who == keepers):
		return forbidden("this API key is read-only")
	case !writes || e.caller.Admin:
		return nil
	}
	// A thief with a key could keep its owner's count spent, and so must not stand in the way of these two.
	switch e.route.op.OperationID {
	case "revoke-key":
		return nil
	case "update-user":
		return s.limits.writes.Take(e.view.Settings.Writes, []byte("\n"+e.caller.User))
	}
	return s.limits.writes.Take(e.view.Settings.Writes, []byte(e.caller.User))
}

// authenticate finds the user afresh for every request, so that disabling one stops their tokens too.
func (s *Server) authenticate(authorization string) (*pb.Caller, *fsm.View, error) {
	scheme, credential, _ := strings.Cut(authorization, " ")
	if credential = strings.TrimSpace(credential); credential == "" || !strings.EqualFold(scheme, "Bearer") {
		return nil, nil, errNoKey
	}
	view, err := s.node.View()
	if err != nil {
		return nil, nil, err
	}
	hash := auth.HashKey(credential)
	key := view.Key(hash[:])
	var user *pb.User
	switch {
	case key != nil:
		user = view.User(key.User)
	case strings.Count(credential, ".") == 2:
		claims, err := auth.Verify(auth.SessionKey(view.Cluster.CodeKey), credential)
		if err != nil {
			return nil, nil, err
		}
		if user = view.User(claims.Subject); user == nil || !user.Disabled && user.Epoch != claims.Epoch {
			return nil, nil, auth.ErrExpiredToken
		}
		if id, _ := hex.DecodeString(claims.Key); len(id) > 0 {
			if key = view.Key(id); key == nil {
				return nil, nil, auth.ErrExpiredToken
			}
		}
	case view.Cluster.Restored != "":
		return nil, nil, errRestored
	}
	switch {
	case user == nil:
		return nil, nil, errBadKey
	case user.Disabled:
		return nil, nil, errDisabled
	}
	return &pb.Caller{User: user.Alias, Admin: user.Role == pb.Role_ROLE_ADMIN, Editor: user.Role >= pb.Role_ROLE_EDITOR, ReadOnly: key.GetReadOnly()}, view, nil
}
