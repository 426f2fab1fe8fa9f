package test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"hopring/internal/auth"
	"hopring/internal/wire"
)

const password = "correct horse"

// newUser makes a user with a password, and returns them with an API key.
func newUser(api caller, alias, role string) caller {
	api.t.Helper()
	fields := object{"alias": alias, "password": password}
	if role != "" {
		fields["role"] = role
	}
	api.expect(http.StatusCreated, "POST /users", fields)
	api.key = newKey(api, object{"name": "test", "user": alias}).Key
	return api
}

func newKey(api caller, fields object) wire.Key {
	api.t.Helper()
	return decode[wire.Key](api.t, api.expect(http.StatusCreated, "POST /keys", fields).Body)
}

// logIn returns the caller with a session's token for a key.
func logIn(api caller, alias, password string) caller {
	api.t.Helper()
	api.key = ""
	api.key = decode[wire.Session](api.t, api.expect(http.StatusOK, "POST /sessions", object{"alias": alias, "password": password}).Body).Token
	return api
}

func TestEveryRouteAgainstEveryCaller(t *testing.T) {
	c, n, root := single(t)
	owner, other := newUser(root, "owner", ""), newUser(root, "other", "editor")
	c.Must("settings", "set", "session_length", "1s")
	expired := logIn(root, "owner", password)
	c.Must("settings", "reset", "session_length")
	c.Must("settings", "set", "rate_limit.logins", "off")
	parts := strings.Split(logIn(root, "owner", password).key, ".")
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	claims := encode(fmt.Sprintf(`{"sub":"admin","exp":%d}`, time.Now().Unix()+3600))
	guessed, err := auth.Sign([]byte("guess"), "admin", time.Now().Add(time.Hour), auth.Claims{})
	must(t, err)
	time.Sleep(time.Second) // for the short session to end

	session := func(key string) string {
		return decode[wire.Session](t, caller{t, n, ""}.expect(http.StatusOK, "POST /sessions", object{"key": key}).Body).Token
	}
	reader, revoked := newKey(owner, object{"name": "r", "read_only": true}), newKey(root, object{"name": "gone"})
	orphan := session(revoked.Key)
	root.expect(http.StatusNoContent, "DELETE /keys/"+revoked.ID, nil)

	// The columns of the table. Each of a column's credentials must get the same answer.
	callers := [][]string{
		{""},
		{"hop_unknown", expired.key, orphan, guessed, parts[0] + "." + claims + "." + parts[2], encode(`{"alg":"none"}`) + "." + claims + "."},
		{reader.Key, session(reader.Key)},
		{other.key},
		{owner.key, strings.Join(parts, ".")},
		{newKey(root, object{"name": "r", "read_only": true}).Key},
		{root.key},
	}
	const (
		//                none bad  read other owner read-admin admin
		public      = "200 200 200 200 200 200 200"
		userRead    = "401 401 200 200 200 200 200"
		ownerRead   = "401 401 200 403 200 200 200"
		editorRead  = "401 401 403 200 403 200 200"
		editorWrite = "401 401 403 ok 403 403 ok"
		adminRead   = "401 401 403 403 403 200 200"
		userWrite   = "401 401 403 ok ok 403 ok"
		ownerWrite  = "401 401 403 403 ok 403 ok"
		adminsWrite = "401 401 403 403 403 403 ok"
	)
	// The routes are tried in no order, and a restore is refused only once there is a link.
	root.create(object{"long_url": "https://example.com/first"})
	const environment = "/api/v1/vanity/environments/{environment}"
	withEnvironments(c).Must("vanity", "push", write(t, "v.yaml", numbered(1)), "--env", "int")
	link := `{"long_url": "https://example.com/NEW"}`
	table := map[string]struct{ statuses, ok, query, body string }{
		"GET /api/v1/openapi.json":   {statuses: public},
		"GET /api/v1/signup":         {statuses: public},
		"GET /-/healthy":             {statuses: public},
		"GET /-/ready":               {statuses: public},
		"GET /-/writable":            {statuses: public},
		"GET /v1/urlservices/{code}": {statuses: "302 302 302 302 302 302 302"},
		"POST /api/v1/sessions":      {statuses: public, body: `{"alias": "OWNER", "password": "` + password + `"}`},
		"POST /api/v1/recovery":      {statuses: "401 401 401 401 401 401 401", body: `{"proof": "` + guessed + `"}`},

		"POST /urls":                      {userWrite, "201", "", link},
		"POST /api/v1/urls":               {userWrite, "201", "", link},
		"POST /api/v1/urls/batch":         {userWrite, "200", "", `{"items": [` + link + `]}`},
		"POST /v1/urlservices/short":      {ownerWrite, "200", "", `{"longURL": "https://example.com/", "userID": "owner"}`},
		"GET /api/v1/urls":                {statuses: ownerRead, query: "?owner=owner&limit=1"},
		"GET /api/v1/urls/{code}":         {statuses: ownerRead},
		"GET /api/v1/urls/{code}/history": {statuses: ownerRead},
		"GET /api/v1/urls/{code}/qr":      {statuses: ownerRead},
		"PATCH /api/v1/urls/{code}":       {ownerWrite, "200", "", link},
		"PUT /api/v1/urls/{code}":         {ownerWrite, "200", "", link},
		"DELETE /api/v1/urls/{code}":      {ownerWrite, "204", "", ""},

		"GET /api/v1/urls/{code}/stats": {statuses: ownerRead},
		"GET /api/v1/stats":             {statuses: ownerRead, query: "?owner=owner"},
		"GET /api/v1/export":            {statuses: ownerRead, query: "?owner=owner&tag=none"},
		"POST /api/v1/imports":          {userWrite, "200", "", "https://example.com/NEW"},
		"POST /api/v1/imports/rows":     {userWrite, "200", "", `{"rows": [{"long_url": "https://example.com/", "code": "NEW"}]}`},
		"GET /api/v1/cluster/hot":       {statuses: adminRead},

		"GET /api/v1/vanity/environments":       {statuses: editorRead},
		"GET /api/v1/vanity/versions/{version}": {statuses: editorRead},
		"GET /api/v1/vanity/diff":               {statuses: editorRead, query: "?from=int&to=1"},
		"GET /api/v1/vanity/test":               {statuses: editorRead, query: "?url=goto.example.com/n"},
		"POST /api/v1/vanity/check":             {editorWrite, "200", "", numbered(1)},
		"GET " + environment:                    {statuses: editorRead},
		"PUT " + environment:                    {adminsWrite, "200", "", `{"target": "https://NEW.example"}`},
		"DELETE " + environment:                 {adminsWrite, "204", "", ""},
		"GET " + environment + "/history":       {statuses: editorRead},
		"GET " + environment + "/file":          {statuses: editorRead},
		"GET " + environment + "/stats":         {statuses: editorRead},
		"GET " + environment + "/stats/{path}":  {statuses: editorRead},
		"PUT " + environment + "/file":          {editorWrite, "200", "", "goto: {a: b=NEW}"},
		"POST " + environment + "/promote":      {editorWrite, "200", "", `{"from": "int"}`},
		"POST " + environment + "/rollback":     {editorWrite, "200", "", ""},
		"POST " + environment + "/cancel":       {editorWrite, "200", "", ""},
		"POST " + environment + "/refresh":      {editorWrite, "409", "", ""},

		"POST /api/v1/users":          {adminsWrite, "201", "", `{"alias": "NEW"}`},
		"GET /api/v1/users":           {statuses: adminRead},
		"GET /api/v1/me":              {statuses: userRead},
		"GET /api/v1/users/{alias}":   {statuses: ownerRead},
		"PATCH /api/v1/users/{alias}": {ownerWrite, "200", "", `{}`},
		"POST /api/v1/keys":           {ownerWrite, "201", "", `{"name": "k", "user": "owner"}`},
		"GET /api/v1/keys":            {statuses: ownerRead, query: "?user=owner"},
		"DELETE /api/v1/keys/{id}":    {ownerWrite, "204", "", ""},

		"GET /api/v1/domains":           {statuses: userRead},
		"POST /api/v1/domains":          {adminsWrite, "201", "", `{"name": "NEW.example"}`},
		"PATCH /api/v1/domains/{name}":  {adminsWrite, "200", "", `{}`},
		"DELETE /api/v1/domains/{name}": {adminsWrite, "204", "", ""},
		"GET /api/v1/blocklist":         {statuses: adminRead},
		"PATCH /api/v1/blocklist":       {adminsWrite, "200", "", `{"add": ["bad.example"]}`},
		"GET /api/v1/settings":          {statuses: adminRead},
		"PUT /api/v1/settings/{name}":   {adminsWrite, "200", "", `{"value": null}`},

		// Those that an admin is let into, and then refused for what they ask.
		"POST /api/v1/cluster/groups/{group}/verify": {adminsWrite, "200", "", ""},
		"DELETE /api/v1/cluster/nodes/{name}":        {adminsWrite, "409", "", ""},
		"POST /api/v1/restores":                      {adminsWrite, "409", "", `{"checksum": "` + strings.Repeat("0", 64) + `"}`},
		"POST /api/v1/restores/{checksum}":           {adminsWrite, "422", "", "junk"},
		"GET /api/v1/backup":                         {adminsWrite, "200", "", ""},
		"GET /api/v1/cluster":                        {statuses: adminRead},
		"GET /-/metrics":                             {statuses: adminRead},
		"GET /-/profile":                             {statuses: adminRead, query: "?seconds=1"},
	}

	routes := 0
	for path, item := range openAPI(t, n).Paths.Map() {
		for method := range item.Operations() {
			row, listed := table[method+" "+path]
			if routes++; !listed {
				t.Errorf("%s %s is missing from the table", method, path)
				continue
			}
			for column, want := range strings.Fields(strings.ReplaceAll(row.statuses, "ok", row.ok)) {
				for _, key := range callers[column] {
					target, unchanged := fill(root, owner, path)
					a := caller{t, n, key}.call(method+" /"+target+row.query, strings.ReplaceAll(row.body, "NEW", strings.ToLower(rand.Text())))
					if fmt.Sprint(a.Status) != want || a.Status >= 400 && !unchanged() {
						t.Errorf("%s %s, column %d: got %v, want %s and no change", method, path, column, a, want)
					}
				}
			}
		}
	}
	if routes != len(table) {
		t.Errorf("there are %d routes, and the table has %d", routes, len(table))
	}
}

// fill makes what a path's parameter stands for, and returns the path and a check that the thing is as it was.
func fill(root, owner caller, path string) (target string, unchanged func() bool) {
	value, read := "", "/me"
	switch {
	case strings.Contains(path, "{code}"):
		value = owner.create(object{"long_url": "https://example.com/", "reuse": false}).ShortCode
		read = "/urls/" + value + "/history"
	case strings.Contains(path, "{id}"):
		value, read = newKey(owner, object{"name": "spare"}).ID, "/keys?user=owner"
	case strings.Contains(path, "domains/{"):
		value, read = strings.ToLower(rand.Text())+".example", "/domains"
		root.expect(http.StatusCreated, "POST /domains", object{"name": value})
	case strings.Contains(path, "{environment}"):
		value, read = "prod", prod+"/history"
		root.expect(http.StatusOK, "PUT "+prod, object{"domain": "example.com", "target": "https://example.org", "no_code": []string{"goto"}})
		root.expect(http.StatusOK, "PUT "+prod+"/file", numbered(2))
		root.expect(http.StatusOK, "PUT "+prod+"/file", numbered(3))
		root.expect(http.StatusOK, "POST "+prod+"/promote", object{"from": "int", "after": "1h"})
	case strings.Contains(path, "{version}"), strings.Contains(path, "{group}"):
		value = "1"
	case strings.Contains(path, "{alias}"):
		value = "owner"
	case strings.Contains(path, "settings/{"):
		value = "signup"
	case strings.Contains(path, "nodes/{"):
		value = "n1"
	case strings.Contains(path, "{checksum}"):
		value = strings.Repeat("0", 64)
	}
	path = strings.Replace(path, "{path}", "goto%2Fn", 1)
	before := root.expect(http.StatusOK, "GET "+read, nil).Body
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, value), func() bool { return root.call("GET "+read, nil).Body == before }
}
