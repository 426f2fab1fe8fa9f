package test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hopring/internal/auth"
	"hopring/internal/wire"
)

func TestCredentialsEndOnEveryNodeAtOnce(t *testing.T) {
	c := newCluster(t).Found("a", "b", "c")
	root := admin(t, c, c.Nodes[0])
	everywhere := func(status int, who ...caller) {
		t.Helper()
		for _, n := range c.Nodes {
			for _, w := range who {
				caller{t, n, w.key}.expect(status, "GET /me", nil)
			}
		}
	}
	user := newUser(root, "User1", "")
	session, spare := logIn(root, "user1", password), newKey(user, object{"name": "spare"})
	everywhere(http.StatusOK, user, session, caller{key: spare.Key})
	if listed := user.expect(http.StatusOK, "GET /keys", nil).Body; strings.Contains(listed, spare.Key) || !strings.Contains(listed, spare.ID) {
		t.Errorf("the list is %s", listed)
	}
	user.expect(http.StatusNoContent, "DELETE /keys/"+spare.ID, nil)
	everywhere(http.StatusUnauthorized, caller{key: spare.Key})

	for _, grab := range []object{{"password": "new password"}, {"role": "admin"}, {"disabled": false}} {
		session.expect(http.StatusForbidden, "PATCH /users/user1", grab)
	}
	session.expect(http.StatusOK, "PATCH /users/user1", object{"password": "new password", "current_password": password})
	everywhere(http.StatusUnauthorized, session)
	caller{t, c.Nodes[1], ""}.expect(http.StatusUnauthorized, "POST /sessions", object{"alias": "user1", "password": password})
	session = logIn(root, "user1", "new password")
	everywhere(http.StatusOK, user, session)

	l := user.create(object{"long_url": "https://example.com/"})
	c.Must("users", "disable", "user1")
	everywhere(http.StatusUnauthorized, user, session)
	root.expect(http.StatusUnauthorized, "POST /sessions", object{"alias": "user1", "password": "new password"})
	must(t, redirects(c.Nodes[2], map[string]string{l.ShortCode: l.LongURL}))
	c.Must("users", "enable", "user1")
	everywhere(http.StatusOK, user)
	everywhere(http.StatusUnauthorized, session)

	c.Nodes[0].Stop(t)
	must(t, filepath.WalkDir(c.Nodes[0].Data, func(path string, _ os.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "new password") || strings.Contains(string(content), user.key) {
			t.Errorf("%s has a credential in it", path)
		}
		return nil
	}))
}

func TestSignup(t *testing.T) {
	c, n, root := single(t)
	guest := caller{t, n, ""}
	c.Must("settings", "set", "signup", "open")
	guest.expect(http.StatusCreated, "POST /users", object{"alias": "Émile", "password": password})
	guest.expect(http.StatusConflict, "POST /users", object{"alias": "éMILE", "password": password})
	guest.expect(http.StatusForbidden, "POST /users", object{"alias": "x", "password": password, "role": "admin"})
	for _, bad := range []object{{"alias": "x"}, {"alias": "x", "password": "short"}, {"alias": "<b>", "password": password}, {"alias": "", "password": password}} {
		guest.expect(http.StatusUnprocessableEntity, "POST /users", bad)
	}
	if me := decode[wire.User](t, logIn(guest, "émile", password).expect(http.StatusOK, "GET /me", nil).Body); me.Alias != "Émile" || me.Role != "user" {
		t.Errorf("%+v", me)
	}
	// The first admin has no password, so none may work.
	root.expect(http.StatusUnauthorized, "POST /sessions", object{"alias": "admin", "password": ""})
}

func TestTheLastAdminStays(t *testing.T) {
	c, _, root := single(t)
	first := decode[[]wire.Key](t, c.Must("keys", "list", "--json"))[0].ID
	c.Must("keys", "create", "metrics", "--read-only")
	c.Must("users", "create", "idle", "--role", "admin", "--no-password")
	for _, command := range [][]string{{"keys", "revoke", first}, {"users", "disable", "admin"}, {"users", "role", "admin", "editor"}} {
		fails(t, c.Run(command...), 1, "no admin who can sign in")
	}
	second := newUser(root, "second", "admin")
	c.Must("users", "disable", "admin")
	second.expect(http.StatusConflict, "PATCH /users/second", object{"role": "user"})

	env := c.Env(c.Nodes...)
	fails(t, c.RunWith(append(env, "HOPRING_SECRET="+auth.NewSecret()), "", "keys", "recover"), 1, "not made with the cluster's secret")
	c.Key = strings.TrimSpace(c.RunWith(append(env, "HOPRING_SECRET="+c.Secret), "", "keys", "recover").Out)
	c.Must("status")
	root.expect(http.StatusUnauthorized, "GET /me", nil)
}

func TestAccountCommands(t *testing.T) {
	c, n, _ := single(t)
	as := func(key, input string, args ...string) string {
		t.Helper()
		o := c.RunWith(append(c.Env(n), "HOPRING_KEY="+key), input, args...)
		if o.Code != 0 {
			t.Fatalf("%v: %+v", args, o)
		}
		return strings.TrimSpace(o.Out)
	}
	as(c.Key, password+"\r\n", "users", "create", "user1")
	key := as(as("", password, "login", "user1"), "", "keys", "create", "laptop")
	as(key, password+"\nnew password\n", "users", "password")
	if me := as(as("", "new password", "login", "user1"), "", "users", "me"); !strings.Contains(me, "user1") {
		t.Errorf("users me printed %q", me)
	}
	fails(t, c.RunWith(c.Env(n), password, "login", "user1"), 1, "wrong alias or password")
	fails(t, c.Run("users", "create", "user2"), 2, "no password")
	if users := decode[[]wire.User](t, c.Must("users", "list", "--json")); len(users) != 2 {
		t.Errorf("%+v", users)
	}
}

func TestServiceRoutes(t *testing.T) {
	_, n, root := single(t)
	shorten := func(who caller, status int, user any) string {
		t.Helper()
		a := who.expect(status, "POST //v1/urlservices/short", object{"longURL": "https://example.com/s", "userID": user, "timeStamp": "1999-01-01T00:00:00Z"})
		return strings.TrimPrefix(decode[wire.ShortAnswer](t, a.Body).ShortURL, n.URL()+"/")
	}
	code := shorten(root, http.StatusOK, 1234)
	if l := root.get(code); l.Owner != "1234" || l.CreatedAt.Year() == 1999 || shorten(root, http.StatusOK, "1234") != code || shorten(root, http.StatusOK, "5") == code {
		t.Errorf("%+v", l)
	}
	root.expect(http.StatusUnauthorized, "POST /sessions", object{"alias": "1234", "password": ""})
	shorten(root, http.StatusUnprocessableEntity, 1.5)
	shorten(newUser(root, "user1", ""), http.StatusForbidden, "unknown")

	must(t, redirects(n, map[string]string{"v1/urlservices/" + code + "?a=1": "https://example.com/s?a=1"}))
	root.expect(http.StatusOK, "PATCH /urls/"+code, object{"expiration_date": "2020-01-01"})
	if service, plain := visit(n, "v1/urlservices/"+code), visit(n, code); service.Status != http.StatusNotFound || plain.Status != http.StatusGone {
		t.Errorf("expired: %v and %v", service, plain)
	}
}
