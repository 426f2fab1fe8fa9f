package wire

import "time"

// ImportRow is a link as another program had it. What it does not have is not changed by an overwrite, and it has no default expiry.
type ImportRow struct {
	LongURL   string `json:"long_url"`
	Code      string `json:"code,omitempty" doc:"Left out, one is generated."`
	Generated bool   `json:"generated,omitempty" doc:"The code answers only in its own letter case."`
	Identity  string `json:"identity,omitempty" doc:"For a row with no code: what makes it find the same link when it is sent again."`
	Domain    string `json:"domain,omitempty" doc:"A registered domain. Left out, the default domain."`
	Host      string `json:"host,omitempty" doc:"The host that the link is in print under. If the row goes to the default domain, that host cannot be registered afterwards."`
	LinkFields
	Owner        string     `json:"owner,omitempty" doc:"Heeded only from an admin. An unknown one becomes a user who cannot log in."`
	PasswordHash string     `json:"password_hash,omitempty" doc:"From an export."`
	CreatedAt    *time.Time `json:"created_at,omitempty"`
	UpdatedAt    *time.Time `json:"updated_at,omitempty"`
	Clicks       uint64     `json:"clicks,omitempty"`
	Visits       uint64     `json:"visits,omitempty"`
	Reuse        bool       `json:"reuse,omitempty"`
}

// ImportBatch is some rows of an import.
type ImportBatch struct {
	Rows      []ImportRow `json:"rows" maxItems:"1000" nullable:"false"`
	DryRun    bool        `json:"dry_run,omitempty"`
	Overwrite bool        `json:"overwrite,omitempty" doc:"Change the links that exist, instead of refusing their rows."`
	ShortURLs bool        `json:"short_urls,omitempty" doc:"Answer with each row's short URL."`
}

// What can come of a row.
const (
	RowCreated     = "created"
	RowUnchanged   = "unchanged"
	RowOverwritten = "overwritten"
	RowRefused     = "refused"
)

// RowResult is what came of one row.
type RowResult struct {
	Outcome  string `json:"outcome" enum:"created,unchanged,overwritten,refused"`
	Cause    string `json:"cause,omitempty"`
	ShortURL string `json:"short_url,omitempty"`
}

// ImportReport is what came of a file.
type ImportReport struct {
	Format      string       `json:"format"`
	DryRun      bool         `json:"dry_run"`
	Rows        int          `json:"rows"`
	Created     int          `json:"created"`
	Unchanged   int          `json:"unchanged"`
	Overwritten int          `json:"overwritten"`
	Skipped     int          `json:"skipped" doc:"Rows of a domain that was mapped to skip."`
	Refused     int          `json:"refused"`
	Restricted  int          `json:"restricted" doc:"Of the rows that are in, those that are expired, not started, limited, disabled or protected."`
	Refusals    []RowRefusal `json:"refusals" nullable:"false" doc:"The first 1,000."`
	Notes       []string     `json:"notes" nullable:"false"`
	Copy        []byte       `json:"copy,omitempty" doc:"If it was asked for: the file with the short URL beside each row."`
}

// RowRefusal is a row that was not imported.
type RowRefusal struct {
	Line  int    `json:"line"`
	Code  string `json:"code"`
	Cause string `json:"cause"`
}
