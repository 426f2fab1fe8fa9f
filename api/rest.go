package api

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/goccy/go-json"

	"hopring/internal/wire"
)

// rest is where routes are registered.
type rest struct {
	*Server
	api huma.API
	// tag is the section of the description that they go into.
	tag string
}

// Describe returns the OpenAPI description of the REST API.
func Describe(version string) *huma.OpenAPI {
	_, description := New(nil, Config{Version: version}).newRouter()
	return description
}

func (s *Server) newRouter() (*router, *huma.OpenAPI) {
	config := huma.DefaultConfig("Hopring", s.cfg.Version)
	// Its own pages load scripts from another host, and its hooks add a field to every answer.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	format := huma.Format{Marshal: marshal, Unmarshal: unmarshal}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	routes := &router{}
	r := rest{Server: s, api: huma.NewAPI(config, routes)}
	for _, section := range []struct {
		tag    string
		routes []func(rest)
	}{
		{"Links", []func(rest){rest.linkRoutes, rest.listRoutes, rest.serviceRoutes}},
		{"Clicks", []func(rest){rest.statsRoutes}},
		{"Import and export", []func(rest){rest.importRoutes}},
		{"Vanity", []func(rest){rest.vanityRoutes}},
		{"Users and keys", []func(rest){rest.userRoutes, rest.sessionRoutes, rest.keyRoutes}},
		{"Domains and the blocklist", []func(rest){rest.domainRoutes, rest.blocklistRoutes}},
		{"Cluster", []func(rest){rest.clusterRoutes, rest.backupRoutes, rest.probeRoutes}},
	} {
		r.tag, config.Tags = section.tag, append(config.Tags, &huma.Tag{Name: section.tag})
		for _, add := range section.routes {
			add(r)
		}
	}

	spec := sync.OnceValues(func() ([]byte, error) { return json.Marshal(r.api.OpenAPI()) })
	register(r, anyone, "GET /api/v1/openapi.json", answering(describe("get-openapi", "This description"), "application/json"), func(context.Context, *struct{}) (*document, error) {
		body, err := spec()
		return &document{"application/json", body}, err
	})
	return routes, r.api.OpenAPI()
}

// register adds a route, given as "METHOD /path", behind the guard for who may use it.
func register[I, O any](r rest, who access, pattern string, op huma.Operation, handler func(context.Context, *I) (*O, error)) {
	op.Method, op.Path, _ = strings.Cut(pattern, " ")
	if op.Tags = []string{r.tag}; op.MaxBodyBytes == 0 {
		op.MaxBodyBytes = maxBody
	}
	if who != anyone {
		op.Security = []map[string][]string{{"bearer": {}}}
	}
	if who == guests {
		op.Security = append(op.Security, map[string][]string{})
	}
	op.Middlewares = huma.Middlewares{r.guard(who)}
	huma.Register(r.api, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, r.refusal(exchangeOf(ctx).ctx, err)
		}
		return out, nil
	})
	// huma describes any error only for a route that has no answers of its own.
	for _, added := range r.operations(op.Path) {
		added.Responses["default"] = &huma.Response{Description: "An error", Content: map[string]*huma.MediaType{
			"application/problem+json": {Schema: r.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[wire.Problem](), true, "")},
		}}
	}
}

func (r rest) operations(path string) []*huma.Operation {
	item := r.api.OpenAPI().Paths[path]
	return slices.DeleteFunc([]*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete}, func(op *huma.Operation) bool { return op == nil })
}

// describe names a route for the OpenAPI file.
func describe(id, summary string) huma.Operation {
	return huma.Operation{OperationID: id, Summary: summary}
}

// withStatus is a route whose usual answer is not 200.
func withStatus(op huma.Operation, status int) huma.Operation {
	op.DefaultStatus = status
	return op
}

// answering is a route whose answer is a document of one of some types.
func answering(op huma.Operation, contentTypes ...string) huma.Operation {
	content := map[string]*huma.MediaType{}
	for _, contentType := range contentTypes {
		content[contentType] = &huma.MediaType{Schema: &huma.Schema{}}
	}
	op.Responses = map[string]*huma.Response{"200": {Description: op.Summary, Content: content}}
	return op
}

// bulk is a route that takes many links at once.
func bulk(op huma.Operation) huma.Operation {
	op.MaxBodyBytes = maxBulkBody
	return op
}

// body is an answer that is only JSON.
type body[T any] struct{ Body T }

// document is an answer that is not JSON, or is encoded already.
type document struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// nothing is a request without parameters, or an answer of 204.
type nothing struct{}
