package formats

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"hopring/internal/wire"
)

// ExportFormat is the newest version of the export that this version of Hopring reads.
const ExportFormat = 1

// exported is one line of an export in JSON.
type exported struct {
	Format int `json:"hopring"`
	*wire.Link
	PasswordHash string `json:"password_hash,omitempty"`
	// ETag hides the link's, which means nothing in another cluster.
	ETag string `json:"etag,omitempty"`
}

// exportColumns are those of an export in CSV. Sheets get passed around, so it only marks a password.
var exportColumns = strings.Fields("short_url long_url short_code domain title tags clicks created_at updated_at owner " +
	"expiration_date starts_at disabled has_password max_visits visits redirect_status forward_query rules variants custom_alias reuse")

// NewExport starts an export, in CSV or else in lines of JSON, and returns what writes each link.
func NewExport(w io.Writer, asCSV bool) (write func(l *wire.Link, passwordHash string) error, flush func() error) {
	if !asCSV {
		lines := json.NewEncoder(w)
		lines.SetEscapeHTML(false)
		return func(l *wire.Link, passwordHash string) error {
			return lines.Encode(exported{Format: ExportFormat, Link: l, PasswordHash: passwordHash})
		}, func() error { return nil }
	}
	rows := csv.NewWriter(w)
	_ = rows.Write(exportColumns) // Error repeats it.
	return func(l *wire.Link, _ string) error { return rows.Write(exportCells(l)) }, func() error { rows.Flush(); return rows.Error() }
}

func exportCells(l *wire.Link) []string {
	when := func(t *time.Time) string {
		if t == nil {
			return ""
		}
		return t.Format(time.RFC3339Nano)
	}
	count := func(n uint64) string { return strconv.FormatUint(n, 10) }
	tags, limit, alias := strings.Join(l.Tags, ", "), "", ""
	if slices.ContainsFunc(l.Tags, func(tag string) bool { return strings.ContainsAny(tag, ",[") }) {
		tags = asJSON(l.Tags)
	}
	if l.MaxVisits != nil {
		limit = count(*l.MaxVisits)
	}
	if l.CustomAlias != nil {
		alias = *l.CustomAlias
	}
	cells := []string{
		l.ShortURL, l.LongURL, l.ShortCode, l.Domain, l.Title, tags, count(l.Clicks), when(&l.CreatedAt), when(&l.UpdatedAt), l.Owner,
		when(l.ExpirationDate), when(l.StartsAt), strconv.FormatBool(l.Disabled), strconv.FormatBool(l.HasPassword), limit, count(l.Visits),
		strconv.Itoa(l.RedirectStatus), strconv.FormatBool(l.ForwardQuery), asJSON(l.Rules), asJSON(l.Variants), alias, strconv.FormatBool(l.Reuse),
	}
	for i, cell := range cells {
		cells[i] = Shield(cell)
	}
	return cells
}

func asJSON[T any](list []T) string {
	if len(list) == 0 {
		return ""
	}
	text, _ := json.Marshal(list) // These are lists of plain values.
	return string(text)
}
