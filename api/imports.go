package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"hopring/internal/formats"
	"hopring/internal/importer"
	"hopring/internal/link"
	"hopring/internal/wire"
)

func (r rest) importRoutes() {
	register(r, users, "POST /api/v1/imports", bulk(describe("import-file", "Import another shortener's export, a spreadsheet, or one of our exports")), r.importFile)
	rows := bulk(describe("import-rows", "Import up to 1,000 rows, as `hopring links import` does for a file of any size"))
	// Checking it against the schema would take longer than importing it, and each row is checked anyway.
	rows.SkipValidateBody = true
	register(r, users, "POST /api/v1/imports/rows", rows, r.importBatch)
	register(r, users, "GET /api/v1/export", answering(describe("export", "Stream the caller's links, or all for an admin"), "application/x-ndjson", "text/csv"), r.export)
}

func (s *Server) importBatch(ctx context.Context, in *body[wire.ImportBatch]) (*body[wire.List[wire.RowResult]], error) {
	if len(in.Body.Rows) > wire.MaxBatch {
		return nil, link.Invalid("rows", "there are %d, and the limit is %d", len(in.Body.Rows), wire.MaxBatch)
	}
	results, err := s.importRows(ctx, exchangeOf(ctx), &in.Body)
	return newList(results), err
}

func (s *Server) importFile(ctx context.Context, in *struct {
	Format    string   `query:"format" doc:"Left out, it is recognised."`
	DryRun    bool     `query:"dry_run"`
	Overwrite bool     `query:"overwrite"`
	DomainMap []string `query:"domain_map" doc:"Each is HOST=DOMAIN, HOST=default or HOST=skip."`
	Columns   []string `query:"column,explode" doc:"Each is FIELD=HEADING or FIELD=NUMBER."`
	DateOrder string   `query:"date_order" enum:"dmy,mdy"`
	Timezone  string   `query:"timezone" doc:"For times that have none."`
	Encoding  string   `query:"encoding"`
	Sheet     string   `query:"sheet"`
	Copy      bool     `query:"copy" doc:"Answer with the file again, with the short URL beside each row."`
	RawBody   []byte   `contentType:"application/octet-stream"`
}) (*body[*wire.ImportReport], error) {
	e := exchangeOf(ctx)
	columns, columnsErr := importer.Pairs("column", in.Columns)
	domainMap, mapErr := importer.Pairs("domain-map", in.DomainMap)
	file, err := formats.Open(bytes.NewReader(in.RawBody), int64(len(in.RawBody)), formats.Options{
		Format: in.Format, Columns: columns, DateOrder: in.DateOrder, Timezone: in.Timezone, Encoding: in.Encoding, Sheet: in.Sheet,
	})
	if err == nil {
		defer file.Close()
	}
	job := &importer.Job{File: file, Domains: showDomains(e.view), DomainMap: domainMap, DryRun: in.DryRun, Overwrite: in.Overwrite}
	if err = cmp.Or(columnsErr, mapErr, err); err == nil {
		_, err = job.Survey()
	}
	if err != nil {
		return nil, fileProblem(err)
	}
	e.askedOrigin() // Read now, since the request is not for several goroutines.
	job.Send = func(ctx context.Context, batch *wire.ImportBatch) ([]wire.RowResult, error) {
		return s.importRows(ctx, new(*e), batch)
	}
	var written bytes.Buffer
	if in.Copy {
		job.Copy = file.NewCopy(&written)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	report, err := job.Run(ctx)
	if in.Copy {
		err = cmp.Or(err, job.Copy.Close())
		report.Copy = written.Bytes()
	}
	if errors.Is(err, context.Canceled) {
		err = problem(http.StatusServiceUnavailable, "this node is stopping; send the file again, which doubles nothing")
	}
	return &body[*wire.ImportReport]{report}, err
}

// fileProblem names the parameter that settles a fault, which its text gives as the command's flag.
func fileProblem(err error) error {
	p := problem(http.StatusUnprocessableEntity, err.Error())
	p.Errors = []wire.Fault{{Field: "body", Message: p.Detail}}
	for _, flag := range []string{"format", "encoding", "sheet", "column", "timezone", "date-order", "domain-map"} {
		if strings.Contains(p.Detail, "--"+flag) {
			p.Errors[0].Field = strings.ReplaceAll(flag, "-", "_")
		}
	}
	return p
}
