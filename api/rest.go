package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
)

// rest is where routes are registered.
type rest struct {
	*Server
	api huma.API
}

func (s *Server) newRouter() *router {
	config := huma.DefaultConfig("Hopring", s.cfg.Version)
	// Its own pages load scripts from another host, and its hooks add a field to every answer.
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshal}
	config.Formats = map[string]huma.Format{"application/json": format, "json": format}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	routes := &router{}
	r := rest{s, huma.NewAPI(config, routes)}
	r.linkRoutes()
	r.clusterRoutes()
	r.backupRoutes()
	r.probeRoutes()

	spec := sync.OnceValues(func() ([]byte, error) { return json.Marshal(r.api.OpenAPI()) })
	register(r, anyone, "GET /api/v1/openapi.json", huma.Operation{Hidden: true}, func(context.Context, *struct{}) (*document, error) {
		body, err := spec()
		return &document{"application/json", body}, err
	})
	return routes
}

// unmarshal refuses what the decoder would silently turn into U+FFFD, because that would change a destination.
func unmarshal(data []byte, v any) error {
	if !utf8.Valid(data) {
		return errors.New("it is not UTF-8")
	}
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), v)
}

// register adds a route, given as "METHOD /path", behind the guard for who may use it.
func register[I, O any](r rest, who access, pattern string, op huma.Operation, handler func(context.Context, *I) (*O, error)) {
	op.Method, op.Path, _ = strings.Cut(pattern, " ")
	if op.MaxBodyBytes == 0 {
		op.MaxBodyBytes = maxBody
	}
	if who != anyone {
		op.Security = []map[string][]string{{"bearer": {}}}
	}
	op.Middlewares = huma.Middlewares{r.guard(who)}
	huma.Register(r.api, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, r.problemFor(err)
		}
		return out, nil
	})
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
