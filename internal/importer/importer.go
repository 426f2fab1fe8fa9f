// Package importer takes a file's rows into a cluster, for the command and for the REST route alike.
//
// Invariants: nothing is sent until the whole file has been read without a fault; a row is sent under its code or its
// content, so a second run doubles nothing; memory grows only with the rows that are repeated.
package importer

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"hopring/internal/formats"
	"hopring/internal/link"
	"hopring/internal/wire"
)

const (
	inFlight = 6
	// A batch is full at wire.MaxBatch rows, or at these, which are within what the API takes from a user.
	batchBytes, batchValues = 512 << 10, 50_000
	listedRefusals          = 1000
)

// Job is one import.
type Job struct {
	File *formats.File
	// Domains are the cluster's, and DomainMap says where the file's hosts go: to one of them, or to "skip".
	Domains           []wire.Domain
	DomainMap         map[string]string
	DryRun, Overwrite bool
	// Send is called from several goroutines.
	Send func(context.Context, *wire.ImportBatch) ([]wire.RowResult, error)
	// Copy, if not nil, is given what came of each row. So is Done, in the order of the file.
	Copy *formats.Copy
	Done func(*formats.Row)

	report  wire.ImportReport
	places  map[string]string
	repeats *repeats
}

// Survey reads the file through, and returns the number of its rows. An error is the file's or the options' fault.
func (j *Job) Survey() (rows int, err error) {
	hosts := hostSet{}
	j.repeats = newRepeats()
	err = j.File.Survey(func(r *formats.Row) {
		if j.report.Rows++; r.Refusal == "" {
			hosts.add(r)
			j.repeats.survey(r)
		}
	})
	if err != nil {
		return 0, err
	}
	j.report.Format, j.report.DryRun, j.report.Refusals = j.File.Format.Name, j.DryRun, []wire.RowRefusal{}
	var notes []string
	j.places, notes, err = hosts.place(j.Domains, j.DomainMap)
	j.report.Notes = append(append([]string{}, j.File.Notes()...), notes...)
	return j.report.Rows, err
}

// batch is some rows in the order of the file, of which not all are sent.
type batch struct {
	wire.ImportBatch
	rows []*formats.Row
	// settled has the outcome of each row that is not sent.
	settled       []string
	bytes, values int
	results       []wire.RowResult
	done          chan struct{}
}

// Run imports the rows, after Survey. With an error, the report is of the rows so far.
func (j *Job) Run(ctx context.Context) (*wire.ImportReport, error) {
	work, ctx := errgroup.WithContext(ctx)
	queue := make(chan *batch, inFlight-2)
	work.Go(func() error {
		defer close(queue)
		return j.batches(func(b *batch) bool {
			work.Go(func() (err error) {
				if len(b.Rows) > 0 {
					b.results, err = j.Send(ctx, &b.ImportBatch)
				}
				if err == nil && len(b.results) != len(b.Rows) {
					err = fmt.Errorf("%d rows got %d answers", len(b.Rows), len(b.results))
				}
				if err == nil {
					close(b.done)
				}
				return err
			})
			select {
			case queue <- b:
			case <-ctx.Done():
			}
			return ctx.Err() == nil
		})
	})
	work.Go(func() error {
		for b := range queue {
			select {
			case <-b.done:
				j.count(b)
			case <-ctx.Done():
			}
			if ctx.Err() != nil {
				break
			}
		}
		return ctx.Err()
	})
	return &j.report, work.Wait()
}

func (j *Job) batches(send func(*batch) bool) error {
	fresh := func() *batch {
		return &batch{ImportBatch: wire.ImportBatch{DryRun: j.DryRun, Overwrite: j.Overwrite, ShortURLs: j.Copy != nil}, done: make(chan struct{})}
	}
	b := fresh()
	err := j.File.Rows(func(r *formats.Row) bool {
		settled := j.prepare(r)
		if b.rows, b.settled = append(b.rows, r), append(b.settled, settled); settled == "" {
			b.Rows = append(b.Rows, r.ImportRow)
			bytes, values := measure(&r.ImportRow)
			b.bytes, b.values = b.bytes+bytes, b.values+values
		}
		if len(b.rows) < wire.MaxBatch && b.bytes < batchBytes && b.values < batchValues {
			return true
		}
		full := b
		b = fresh()
		return send(full)
	})
	if err == nil {
		send(b)
	}
	return err
}

// prepare completes a row, and returns its outcome if it is not to be sent.
func (j *Job) prepare(r *formats.Row) (settled string) {
	if r.Domain = j.places[r.Host]; r.Domain == skip {
		r.Refusal = ""
		return skip
	}
	if bytes, values := measure(&r.ImportRow); bytes > batchBytes || values > batchValues/10 {
		r.Refusal = cmp.Or(r.Refusal, "it is larger than a link can be")
	}
	if r.Refusal == "" && j.repeats.identify(r) {
		return wire.RowUnchanged
	}
	if r.Refusal != "" {
		return wire.RowRefused
	}
	return ""
}

// measure returns about how large a row is in JSON, and how many values it has.
func measure(r *wire.ImportRow) (bytes, values int) {
	bytes, values = len(r.LongURL)+len(r.Title.Value)+len(r.Code)+len(r.Owner)+len(r.PasswordHash), 25
	text := func(list ...string) {
		for _, s := range list {
			bytes, values = bytes+len(s), values+1
		}
	}
	text(r.Tags.Value...)
	for _, rule := range r.Rules.Value {
		text(rule.To, "", "", "", "")
		text(rule.Device...)
		text(rule.Language...)
		text(rule.Country...)
	}
	for _, v := range r.Variants.Value {
		text(v.Name, v.To, "", "")
	}
	return bytes, values
}

func (j *Job) count(b *batch) {
	report := &j.report
	counters := map[string]*int{
		wire.RowCreated: &report.Created, wire.RowUnchanged: &report.Unchanged, wire.RowOverwritten: &report.Overwritten, wire.RowRefused: &report.Refused, skip: &report.Skipped,
	}
	now := time.Now().UnixMilli()
	for i, r := range b.rows {
		result := wire.RowResult{Outcome: b.settled[i], Cause: r.Refusal}
		if result.Outcome == "" {
			result, b.results = b.results[0], b.results[1:]
		}
		*cmp.Or(counters[result.Outcome], &report.Refused)++
		if r.Refusal = result.Cause; r.Refusal != "" && len(report.Refusals) < listedRefusals {
			report.Refusals = append(report.Refusals, Refusal(r))
		}
		if r.Refusal == "" && result.Outcome != skip && isRestricted(&r.ImportRow, now) {
			report.Restricted++
		}
		if j.Copy != nil {
			j.Copy.Add(r, result.ShortURL)
		}
		if j.Done != nil {
			j.Done(r)
		}
	}
}

// Refusal describes a row that has been refused.
func Refusal(r *formats.Row) wire.RowRefusal {
	return wire.RowRefusal{Line: r.Line, Code: link.Clip(r.Code), Cause: r.Refusal}
}

func isRestricted(r *wire.ImportRow, now int64) bool {
	at := func(field wire.Optional[string]) (t int64) {
		if field.Value != "" {
			t, _ = link.ParseStart(field.Value) // The cluster has taken it.
		}
		return t
	}
	return r.Disabled.Value || r.MaxVisits.Value > 0 || r.PasswordHash != "" || link.Expired(at(r.ExpirationDate), now) || at(r.StartsAt) > now
}
