package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"hopring/client"
	"hopring/internal/formats"
	"hopring/internal/importer"
)

type importOptions struct {
	formats.Options
	job                importer.Job
	columns, domainMap []string
	output             string
}

func importCommand() *cobra.Command {
	var o importOptions
	command := clientCommand(&cobra.Command{
		Use: "import FILE", Short: "Import another shortener's export, a spreadsheet, or one of our exports", Args: cobra.ExactArgs(1),
		Long: "Import another shortener's export, a spreadsheet, or one of our exports; - is the standard input.\n" +
			"It lists each row that it refuses, imports the others, and then exits 1. Running it again doubles nothing.",
		Example: "  hopring links import shlink.csv --dry-run\n  hopring links import campaign.xlsx --output campaign-links.xlsx",
	}, func(ctx context.Context, r *remote, args []string) (err error) {
		if o.Columns, err = importer.Pairs("column", o.columns); err == nil {
			o.job.DomainMap, err = importer.Pairs("domain-map", o.domainMap)
		}
		if err = cmp.Or(err, o.Check()); err != nil {
			return usage{err}
		}
		return o.run(ctx, r, args[0])
	})
	f := command.Flags()
	f.StringVar(&o.Format, "format", "", strings.Join(formats.Names(), ", ")+" (default: recognised)")
	f.BoolVar(&o.job.DryRun, "dry-run", false, "only say what would happen")
	f.BoolVar(&o.job.Overwrite, "overwrite", false, "change the links that exist, instead of refusing their rows")
	f.StringVarP(&o.output, "output", "o", "", "write the sheet again to this file, with the short URL beside each row")
	f.StringSliceVar(&o.domainMap, "domain-map", nil, "HOST=DOMAIN, HOST=default or HOST=skip, for each of the file's domains that is not registered")
	f.StringArrayVar(&o.columns, "column", nil, "FIELD=HEADING or FIELD=NUMBER, such as url=Landing; FIELD= leaves a field out")
	f.StringVar(&o.DateOrder, "date-order", "", "dmy or mdy, for dates such as 03/04/2027")
	f.StringVar(&o.Timezone, "timezone", "", "the zone of times that have none, such as Europe/Berlin (default UTC)")
	f.StringVar(&o.Encoding, "encoding", "", "for a file that is not Unicode, such as windows-1252")
	f.StringVar(&o.Sheet, "sheet", "", "which sheet of a workbook")
	return command
}

// openTwice opens a file so that it can be read more than once. What comes through a pipe is kept in a temporary file.
func openTwice(path string) (*os.File, int64, error) {
	file, err := openInput(path)
	if err != nil {
		return nil, 0, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return file, info.Size(), nil
	}
	defer file.Close()
	kept, err := os.CreateTemp("", "hopring-import")
	if err != nil {
		return nil, 0, err
	}
	size, err := io.Copy(kept, file)
	return kept, size, errors.Join(err, os.Remove(kept.Name()))
}

func (o *importOptions) run(ctx context.Context, r *remote, path string) error {
	source, size, err := openTwice(path)
	if err != nil {
		return err
	}
	defer source.Close()
	job := &o.job
	if job.File, err = formats.Open(source, size, o.Options); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer job.File.Close()
	if job.Domains, err = r.Domains(ctx); err != nil {
		return err
	}
	rows, err := job.Survey()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	var report *client.ImportReport
	run := func() (err error) {
		bar := newBar("importing", int64(rows), progressbar.OptionShowCount())
		defer bar.Finish() //nolint:errcheck // As with any print, there is nobody to tell.
		done := 0
		job.Send, job.Done = r.ImportRows, func(row *formats.Row) {
			if refusal := importer.Refusal(row); refusal.Cause != "" {
				_ = bar.Clear()
				say("%s: line %d: %s", path, refusal.Line, strings.TrimPrefix(refusal.Code+": "+refusal.Cause, ": "))
			}
			if done++; done%1000 == 0 {
				_ = bar.Set(done)
			}
		}
		if report, err = job.Run(ctx); err != nil {
			return fmt.Errorf("stopped after %d of %d rows: %w; run it again to finish, which doubles nothing", done, rows, err)
		}
		return nil
	}
	if o.output == "" || job.DryRun {
		err = run()
	} else {
		err = o.withCopy(run)
	}
	if err == nil {
		err = r.print(report, func() { printImport(report) })
	}
	if err == nil && report.Refused > 0 {
		return fmt.Errorf("%d of %s refused", report.Refused, count(report.Rows, "row"))
	}
	return err
}

// withCopy runs the import, and replaces the output only once that is whole.
func (o *importOptions) withCopy(run func() error) error {
	if strings.EqualFold(filepath.Ext(o.output), ".xlsx") != o.job.File.IsWorkbook() {
		return usagef("--output: a workbook is written back as .xlsx, and any other file as CSV; name it so")
	}
	return replaceFile(o.output, func(file *os.File) error {
		o.job.Copy = o.job.File.NewCopy(file)
		return cmp.Or(run(), o.job.Copy.Close())
	})
}

func printImport(r *client.ImportReport) {
	for _, note := range r.Notes {
		say("%s", note)
	}
	verb := "created"
	if r.DryRun {
		verb = "to create"
	}
	parts := []string{fmt.Sprint(r.Created, " ", verb)}
	for _, part := range []struct {
		n    int
		what string
	}{{r.Overwritten, "overwritten"}, {r.Unchanged, "there already"}, {r.Skipped, "skipped"}, {r.Refused, "refused"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprint(part.n, " ", part.what))
		}
	}
	fmt.Printf("%s in the format %s: %s.\n", count(r.Rows, "row"), r.Format, strings.Join(parts, ", "))
	if r.Restricted > 0 {
		fmt.Printf("With a restriction kept (expired, not started, limited, disabled or protected): %d.\n", r.Restricted)
	}
	if r.DryRun {
		fmt.Println("This was a dry run, so nothing was changed.")
	}
}

func exportCommand() *cobra.Command {
	var filter client.Filter
	var format string
	command := clientCommand(&cobra.Command{Use: "export", Short: "Write your links, or all for an admin, to the standard output"}, func(ctx context.Context, r *remote, _ []string) error {
		if format != "jsonl" && format != "csv" {
			return usagef("--format takes jsonl or csv, not %q", format)
		}
		return r.Export(ctx, os.Stdout, format, filter)
	})
	command.Flags().StringVar(&format, "format", "jsonl", "jsonl, which has everything, or csv, which only marks passwords")
	filterFlags(command, &filter)
	return command
}
