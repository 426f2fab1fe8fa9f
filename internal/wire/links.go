package wire

import (
	"fmt"
	"time"
)

// MaxBatch is the most links that one batch may create.
const MaxBatch = 1000

// LinkFields are the parts of a link that both a create and a patch can set.
type LinkFields struct {
	ExpirationDate Optional[string]   `json:"expiration_date,omitzero" doc:"An RFC 3339 time, a date (the end of that day, UTC), or \"never\" or null. A create without it gets default_expiry."`
	Title          Optional[string]   `json:"title,omitzero"`
	Tags           Optional[[]string] `json:"tags,omitzero"`
}

// CreateLink is a request for a new link.
type CreateLink struct {
	LongURL     string `json:"long_url" doc:"The destination, which is kept byte for byte."`
	CustomAlias string `json:"custom_alias,omitempty" doc:"The code to use instead of a generated one."`
	Domain      string `json:"domain,omitempty" doc:"A registered domain. Left out, the default domain."`
	Reuse       *bool  `json:"reuse,omitempty" doc:"False makes a new link even if a plain request has one for this destination."`
	LinkFields
}

// PatchLink changes the fields that it has. Null clears one.
type PatchLink struct {
	LongURL Optional[string] `json:"long_url,omitzero"`
	LinkFields

	// The rest lets a link that was read be sent back.
	CustomAlias string `json:"custom_alias,omitempty" doc:"Cannot be changed."`
	Domain      string `json:"domain,omitempty" doc:"Cannot be changed."`
	ShortCode   any    `json:"short_code,omitempty" readOnly:"true"`
	ShortURL    any    `json:"short_url,omitempty" readOnly:"true"`
	Owner       any    `json:"owner,omitempty" readOnly:"true"`
	CreatedAt   any    `json:"created_at,omitempty" readOnly:"true"`
	UpdatedAt   any    `json:"updated_at,omitempty" readOnly:"true"`
	Clicks      any    `json:"clicks,omitempty" readOnly:"true"`
	Reuse       any    `json:"reuse,omitempty" readOnly:"true"`
}

// Link is a link as the API shows it.
type Link struct {
	ShortCode      string     `json:"short_code"`
	ShortURL       string     `json:"short_url"`
	LongURL        string     `json:"long_url"`
	CustomAlias    *string    `json:"custom_alias" doc:"Null for a generated code."`
	Domain         string     `json:"domain" doc:"Empty for the default domain."`
	Title          string     `json:"title"`
	Tags           []string   `json:"tags" nullable:"false"`
	ExpirationDate *time.Time `json:"expiration_date" doc:"Null for never."`
	Reuse          bool       `json:"reuse" doc:"Whether a repeat of the request returns this link."`
	Owner          string     `json:"owner"`
	CreatedAt      time.Time  `json:"created_at"`
	UpdatedAt      time.Time  `json:"updated_at"`
	Clicks         uint64     `json:"clicks"`
}

// Batch is a request for several links.
type Batch struct {
	Items []CreateLink `json:"items" maxItems:"1000" nullable:"false"`
}

// BatchResult has one item for each of the batch, in order.
type BatchResult struct {
	Items []BatchItem `json:"items" nullable:"false"`
}

// BatchItem is what a create on its own would have answered.
type BatchItem struct {
	Status int      `json:"status"`
	Link   *Link    `json:"link,omitempty"`
	Error  *Problem `json:"error,omitempty"`
}

// Problem is an error as RFC 9457 writes it.
type Problem struct {
	Title  string  `json:"title"`
	Status int     `json:"status"`
	Detail string  `json:"detail" doc:"The cause and the remedy."`
	Errors []Fault `json:"errors,omitempty" doc:"The fields at fault."`
}

// Fault is what is wrong with one field.
type Fault struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (p *Problem) Error() string { return fmt.Sprintf("%s (%d)", p.Detail, p.Status) }

// GetStatus and ContentType let huma send a Problem.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType is always that of a problem.
func (*Problem) ContentType(string) string { return "application/problem+json" }
