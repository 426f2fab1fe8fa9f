package wire

import (
	"time"

	"github.com/danielgtaylor/huma/v2"
)

// MaxBatch is the most links that one batch may create.
const MaxBatch = 1000

// LinkFields are the parts of a link that both a create and a patch can set.
type LinkFields struct {
	ExpirationDate Optional[string]    `json:"expiration_date,omitzero" doc:"An RFC 3339 time, a date (the end of that day, UTC), or \"never\" or null. A create without it gets default_expiry."`
	Title          Optional[string]    `json:"title,omitzero"`
	Tags           Optional[[]string]  `json:"tags,omitzero"`
	StartsAt       Optional[string]    `json:"starts_at,omitzero" doc:"An RFC 3339 time, or a date (the start of that day, UTC). Until then the link answers 404."`
	Disabled       Optional[bool]      `json:"disabled,omitzero"`
	RedirectStatus Optional[int]       `json:"redirect_status,omitzero" doc:"301, 302, 307 or 308."`
	ForwardQuery   Optional[bool]      `json:"forward_query,omitzero" doc:"False drops the visitor's query."`
	Password       Optional[string]    `json:"password,omitzero" doc:"Visitors must type it. It is never shown again."`
	MaxVisits      Optional[int64]     `json:"max_visits,omitzero" doc:"How many redirects the link gives in all."`
	Rules          Optional[[]Rule]    `json:"rules,omitzero" doc:"The first that matches wins, before variants."`
	Variants       Optional[[]Variant] `json:"variants,omitzero" doc:"An A/B split, in which a visitor keeps their variant."`
}

// Rule sends the visitors who match all that it names somewhere else.
type Rule struct {
	Device   []string `json:"device,omitempty" doc:"mobile, tablet, desktop, tv, bot, ios, android, windows, macos, linux or chromeos."`
	Language []string `json:"language,omitempty" doc:"The visitor's first choice; de also matches de-CH."`
	Country  []string `json:"country,omitempty" doc:"Two letters each."`
	To       string   `json:"to"`
}

// Variant is one arm of a split.
type Variant struct {
	Name   string `json:"name"`
	Weight int    `json:"weight" minimum:"0" maximum:"1000000"`
	To     string `json:"to"`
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
	HasPassword any    `json:"has_password,omitempty" readOnly:"true"`
	Visits      any    `json:"visits,omitempty" readOnly:"true"`
	ETag        any    `json:"etag,omitempty" readOnly:"true"`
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
	StartsAt       *time.Time `json:"starts_at"`
	Disabled       bool       `json:"disabled"`
	RedirectStatus int        `json:"redirect_status"`
	ForwardQuery   bool       `json:"forward_query"`
	HasPassword    bool       `json:"has_password"`
	MaxVisits      *uint64    `json:"max_visits"`
	Visits         uint64     `json:"visits" doc:"How much of max_visits has been spent."`
	Rules          []Rule     `json:"rules" nullable:"false"`
	Variants       []Variant  `json:"variants" nullable:"false"`
	ETag           string     `json:"etag" doc:"For If-Match."`
	Reuse          bool       `json:"reuse" doc:"Whether a repeat of the request returns this link."`
	Owner          string     `json:"owner"`
	CreatedAt      time.Time  `json:"created_at"`
	UpdatedAt      time.Time  `json:"updated_at"`
	Clicks         uint64     `json:"clicks"`
}

// Page is part of a list.
type Page[T any] struct {
	Items      []T     `json:"items" nullable:"false"`
	NextCursor *string `json:"next_cursor" doc:"Null on the last page. A page before it may be short, or even empty."`
}

// List is the whole of a list that is never long.
type List[T any] struct {
	Items []T `json:"items" nullable:"false"`
}

// Change is one entry of a link's history.
type Change struct {
	User   string        `json:"user"`
	At     time.Time     `json:"at"`
	Action string        `json:"action" enum:"created,updated"`
	Fields []FieldChange `json:"fields" nullable:"false"`
}

// FieldChange is what happened to one field. A password shows only as true or false.
type FieldChange struct {
	Field string `json:"field"`
	From  any    `json:"from"`
	To    any    `json:"to"`
}

// TransformSchema spells out what from and to can be, since some tools take an empty schema to forbid null.
func (FieldChange) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	value := &huma.Schema{AnyOf: []*huma.Schema{{Type: "string", Nullable: true}, {Type: "integer"}, {Type: "boolean"}, {Type: "array", Items: &huma.Schema{}}}}
	s.Properties["from"], s.Properties["to"] = value, value
	return s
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
