package client

import (
	"context"
	"encoding/hex"
	"iter"
	"net/http"
	"net/url"
	"time"

	"hopring/internal/auth"
	"hopring/internal/wire"
)

// CreateUser makes a user.
func (c *Client) CreateUser(ctx context.Context, request CreateUser) (*User, error) {
	return fetch[User](ctx, c, &call{method: http.MethodPost, path: "/api/v1/users", in: request, once: true})
}

// Users yields every user.
func (c *Client) Users(ctx context.Context) iter.Seq2[User, error] {
	return fetchAll[User](ctx, c, "/api/v1/users", url.Values{}, maxPage)
}

// Me returns the user whom the client's key speaks for.
func (c *Client) Me(ctx context.Context) (*User, error) {
	return fetch[User](ctx, c, &call{method: http.MethodGet, path: "/api/v1/me"})
}

// UpdateUser changes the fields that the patch has.
func (c *Client) UpdateUser(ctx context.Context, alias string, patch PatchUser) (*User, error) {
	return fetch[User](ctx, c, &call{method: http.MethodPatch, path: "/api/v1/users/" + url.PathEscape(alias), in: patch, once: patch.Password != nil})
}

// LogIn returns a token, which a new client can use as its key.
func (c *Client) LogIn(ctx context.Context, alias, password string) (*Session, error) {
	return fetch[Session](ctx, c, &call{method: http.MethodPost, path: "/api/v1/sessions", in: wire.Login{Alias: alias, Password: password}})
}

// CreateKey makes an API key. Only this answer has the key itself.
func (c *Client) CreateKey(ctx context.Context, request CreateKey) (*Key, error) {
	return fetch[Key](ctx, c, &call{method: http.MethodPost, path: "/api/v1/keys", in: request, once: true})
}

// Keys lists a user's API keys; with no alias, the caller's.
func (c *Client) Keys(ctx context.Context, alias string) ([]Key, error) {
	return fetchList[Key](ctx, c, withQuery("/api/v1/keys", url.Values{"user": {alias}}))
}

// RevokeKey ends an API key on every node.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	return c.remove(ctx, &call{path: "/api/v1/keys/" + url.PathEscape(id)})
}

// RecoverKey makes a key for the user admin with the cluster secret. Neither the secret nor the key is sent.
func (c *Client) RecoverKey(ctx context.Context, secret string) (*Key, error) {
	fresh := auth.NewKey()
	hash := auth.HashKey(fresh)
	proof, err := auth.Sign(auth.RecoveryKey(secret), hex.EncodeToString(hash[:]), time.Now().Add(5*time.Minute), auth.Claims{})
	if err != nil {
		return nil, err
	}
	key, err := fetch[Key](ctx, c, &call{method: http.MethodPost, path: "/api/v1/recovery", in: wire.Recovery{Proof: proof}})
	if err == nil {
		key.Key = fresh
	}
	return key, err
}
