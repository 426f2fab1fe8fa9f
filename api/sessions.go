package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hopring/internal/auth"
	"hopring/internal/wire"
)

// errBadLogin does not say which was wrong.
var errBadLogin = errors.New("wrong alias or password")

func (r rest) sessionRoutes() {
	register(r, anyone, "POST /api/v1/sessions", describe("log-in", "Log in for a token, with a password or an API key"), r.logIn)
	register(r, anyone, "GET /api/v1/signup", describe("get-signup", "Whether anyone may create a user"), func(context.Context, *nothing) (*body[wire.Signup], error) {
		view, err := r.node.View()
		return &body[wire.Signup]{wire.Signup{Open: err == nil && view.Settings.OpenSignup}}, err
	})
}

// checkPassword returns wrong unless the password is the user's. An unknown user takes as long, and is limited alike.
func (s *Server) checkPassword(e *exchange, alias, password string, wrong error) error {
	right, err := s.guess(&e.request, &s.limits.accountGuesses, e.view.Settings.AccountGuesses, []byte(auth.FoldAlias(alias)), password, e.view.User(alias).GetPasswordHash())
	if err == nil && !right {
		return wrong
	}
	return err
}

func (s *Server) logIn(ctx context.Context, in *body[wire.Login]) (_ *body[wire.Session], err error) {
	e := exchangeOf(ctx)
	if e.view, err = s.node.View(); err != nil {
		return nil, err
	}
	if err := s.limits.logins.Take(e.view.Settings.Logins, e.network()); err != nil {
		return nil, err
	}
	alias, keyID := in.Body.Alias, ""
	if in.Body.Key != "" {
		hash := auth.HashKey(auth.Trim(in.Body.Key))
		key := e.view.Key(hash[:])
		if key == nil {
			return nil, fmt.Errorf("key: %w", errBadKey)
		}
		alias, keyID = key.User, auth.KeyID(key.Hash)
	} else if err := s.checkPassword(e, alias, in.Body.Password, errBadLogin); err != nil {
		return nil, err
	}
	u := e.view.User(alias)
	if u.Disabled {
		return nil, errDisabled
	}
	expires := time.Now().Add(e.view.Settings.SessionLength).Truncate(time.Second).UTC()
	token, err := auth.Sign(auth.SessionKey(e.view.Cluster.CodeKey), u.Alias, expires, auth.Claims{Epoch: u.Epoch, Key: keyID})
	return &body[wire.Session]{wire.Session{Alias: u.Alias, Token: token, ExpiresAt: expires}}, err
}
