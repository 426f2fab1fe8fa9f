package test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"hopring/test/rig"
)

var (
	loadSpec sync.Mutex
	spec     *openapi3.T
	// checked counts the answers of each route and status, so that tests under load are not spent on checking.
	checked sync.Map
)

func openAPI(t *testing.T, n *rig.Node) *openapi3.T {
	loadSpec.Lock()
	defer loadSpec.Unlock()
	if spec == nil {
		loaded, err := openapi3.NewLoader().LoadFromData([]byte(visit(n, "api/v1/openapi.json").Body))
		must(t, err)
		must(t, loaded.Validate(context.Background()))
		spec = loaded
	}
	return spec
}

// conforms checks an answer against the OpenAPI file. Every API call of the tests comes through here.
func conforms(t *testing.T, n *rig.Node, method, target string, a answer) {
	if a.Status == 0 || len(a.Body) > 256<<10 {
		return
	}
	doc := openAPI(t, n)
	path, _, _ := strings.Cut(target, "?")
	route := findRoute(doc, method, strings.Split(path, "/"))
	if route == nil {
		if a.Status != http.StatusNotFound && a.Status != http.StatusMethodNotAllowed {
			t.Errorf("%s %s is not in the OpenAPI file, and answers %v", method, path, a)
		}
		return
	}
	stored, _ := checked.LoadOrStore([3]any{t, route.Operation, a.Status}, new(atomic.Int32))
	if count, _ := stored.(*atomic.Int32); count.Add(1) > 20 {
		return
	}
	err := openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: &http.Request{Method: method}, Route: route},
		Status:                 a.Status, Header: a.Header, Body: io.NopCloser(strings.NewReader(a.Body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: !strings.Contains(strings.ReplaceAll(a.Header.Get("Content-Type"), "ndjson", ""), "json")},
	})
	if err != nil {
		t.Errorf("%s %s: %v does not conform: %.500v", method, path, a, err)
	}
}

func findRoute(doc *openapi3.T, method string, segments []string) *routers.Route {
	for path, item := range doc.Paths.Map() {
		matches := slices.EqualFunc(strings.Split(path, "/"), segments, func(want, got string) bool { return want == got || strings.HasPrefix(want, "{") })
		if op := item.GetOperation(method); matches && op != nil {
			return &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: op}
		}
	}
	return nil
}
