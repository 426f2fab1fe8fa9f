package api

import (
	"cmp"
	"context"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"hopring/internal/formats"
	"hopring/internal/pb"
	"hopring/internal/polite"
	"hopring/node"
)

const exportPage = 4000

func (s *Server) export(ctx context.Context, in *struct {
	Format string `query:"format" default:"jsonl" enum:"jsonl,csv"`
	Filtering
}) (*huma.StreamResponse, error) {
	e := exchangeOf(ctx)
	filter, err := in.filter(e)
	if err != nil {
		return nil, err
	}
	// The first page is read now, while an error can still be an answer.
	request := &pb.ScanRequest{Filter: filter, Limit: exportPage, AnyOrder: true}
	page, next, err := s.node.List(ctx, request)
	if err != nil {
		return nil, err
	}
	e.askedOrigin() // Read now, since the stream outlives the request.
	return &huma.StreamResponse{Body: func(huma.Context) {
		e.SetHeader("Content-Type", map[string]string{"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}[in.Format])
		e.SetHeader("Content-Disposition", `attachment; filename="links.`+in.Format+`"`)
		s.stream(e, func(ctx context.Context, w io.Writer) (err error) {
			write, flush := formats.NewExport(w, in.Format == "csv")
			for pace := new(polite.Pace); ; {
				for _, f := range page {
					pace.Step()
					hash := f.Link.PasswordHash
					// A key that may only read is handed to monitoring, and a hash can be guessed at for ever.
					if e.caller.ReadOnly {
						hash = ""
					}
					err = cmp.Or(err, write(e.show(node.Stored{Link: f.Link, Domain: f.Domain, Clicks: f.Clicks}), hash))
				}
				if err != nil || next == nil {
					return cmp.Or(err, flush())
				}
				request.After = next
				page, next, err = s.node.List(ctx, request)
			}
		})
	}}, nil
}
