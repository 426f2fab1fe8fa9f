package api

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"hopring/internal/auth"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
)

func (r rest) keyRoutes() {
	register(r, users, "POST /api/v1/keys", withStatus(describe("create-key", "Make an API key, which is shown this once"), http.StatusCreated), r.createKey)
	register(r, users, "GET /api/v1/keys", describe("list-keys", "List a user's API keys"), r.listKeys)
	register(r, users, "DELETE /api/v1/keys/{id}", describe("revoke-key", "Revoke an API key"), r.revokeKey)
	register(r, anyone, "POST /api/v1/recovery", withStatus(describe("recover", "Add an admin key, on proof of the cluster secret"), http.StatusCreated), r.recoverAdmin)
}

func showKey(k *pb.Key) wire.Key {
	return wire.Key{ID: auth.KeyID(k.Hash), Name: k.Name, User: k.User, ReadOnly: k.ReadOnly, CreatedAt: utc(k.CreatedAt)}
}

func (s *Server) createKey(ctx context.Context, in *body[wire.CreateKey]) (*body[wire.Key], error) {
	e, name := exchangeOf(ctx), strings.TrimSpace(in.Body.Name)
	u, err := e.user(in.Body.User)
	switch {
	case err != nil:
		return nil, err
	case name == "" || len(name) > auth.MaxName:
		return nil, link.Invalid("name", "has %d bytes; use 1 to %d", len(name), auth.MaxName)
	case e.view.Sizes().Keys >= maxKeys && !e.caller.Admin:
		return nil, full("API keys", maxKeys)
	}
	secret := auth.NewKey()
	hash := auth.HashKey(secret)
	key := &pb.Key{Hash: hash[:], User: u.Alias, Name: name, ReadOnly: in.Body.ReadOnly, CreatedAt: time.Now().UnixMilli()}
	shown := showKey(key)
	shown.Key = secret
	return &body[wire.Key]{shown}, s.node.Change(ctx, &pb.Command{Op: &pb.Command_CreateKey{CreateKey: key}})
}

func (*Server) listKeys(ctx context.Context, in *struct {
	User string `query:"user" doc:"Left out, the caller. Only an admin may name another."`
}) (*body[wire.List[wire.Key]], error) {
	e := exchangeOf(ctx)
	u, err := e.user(in.User)
	if err != nil {
		return nil, err
	}
	var keys []wire.Key
	for _, k := range e.view.Keys(u) {
		keys = append(keys, showKey(k))
	}
	slices.SortFunc(keys, func(a, b wire.Key) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return newList(keys), nil
}

func (s *Server) revokeKey(ctx context.Context, in *struct {
	ID string `path:"id" pattern:"^[0-9a-f]{16}$" doc:"From the list of keys."`
}) (*nothing, error) {
	e := exchangeOf(ctx)
	start, _ := hex.DecodeString(in.ID) // The pattern has checked it.
	key := e.view.Key(start)
	if key == nil {
		return nil, problem(http.StatusNotFound, "no key has this id")
	}
	if _, err := e.user(key.User); err != nil {
		return nil, err
	}
	return nil, s.node.Change(ctx, &pb.Command{Op: &pb.Command_RevokeKey{RevokeKey: key}})
}

func (s *Server) recoverAdmin(ctx context.Context, in *body[wire.Recovery]) (_ *body[wire.Key], err error) {
	e := exchangeOf(ctx)
	if e.view, err = s.node.View(); err != nil {
		return nil, err
	}
	if err := s.limits.logins.Take(e.view.Settings.Logins, e.network()); err != nil {
		return nil, err
	}
	var hash []byte
	claims, err := auth.Verify(s.node.RecoveryKey(), in.Body.Proof)
	if err == nil {
		hash, err = hex.DecodeString(claims.Subject)
	}
	if err != nil || len(hash) != len(auth.KeyHash{}) {
		return nil, problem(http.StatusUnauthorized, "the proof was not made with the cluster's secret, or the two clocks are minutes apart; give the secret that the nodes run with, which a first node keeps in DIR/secret")
	}
	key := &pb.Key{Hash: hash, User: auth.FirstAdmin, Name: "recovered", CreatedAt: time.Now().UnixMilli()}
	if err := s.node.Change(ctx, &pb.Command{Op: &pb.Command_Recover{Recover: key}}); err != nil {
		return nil, err
	}
	s.cfg.Log.Warn("an admin key was made with the cluster secret", "key_id", auth.KeyID(hash))
	return &body[wire.Key]{showKey(key)}, nil
}
