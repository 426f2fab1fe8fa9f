package wire

// DefaultDomain is how the routes for domains name the default one.
const DefaultDomain = "default"

// DomainFields say where visitors go instead of to an error page. Null clears one.
type DomainFields struct {
	Root     Optional[string] `json:"root_url,omitzero" doc:"For /."`
	NotFound Optional[string] `json:"not_found_url,omitzero" doc:"For an unknown code."`
	Expired  Optional[string] `json:"expired_url,omitzero" doc:"For an expired link."`
}

// Domain is a host with codes of its own.
type Domain struct {
	Name string `json:"name"`
	DomainFields
	Hosts []string `json:"hosts,omitempty" readOnly:"true" doc:"For the default domain: that of base_url, and those whose links were imported into it."`
}

// MaxBlocklistChange is the most hosts that one request may add, and again remove.
const MaxBlocklistChange = 10_000

// BlocklistChange adds and removes hosts. Each covers its subdomains.
type BlocklistChange struct {
	Add    []string `json:"add,omitempty" maxItems:"10000"`
	Remove []string `json:"remove,omitempty" maxItems:"10000"`
}

// BlocklistSize is how many hosts are blocked.
type BlocklistSize struct {
	Total int `json:"total"`
}

// ShortRequest is a create as /v1/urlservices spells it.
type ShortRequest struct {
	LongURL   string `json:"longURL"`
	UserID    any    `json:"userID,omitempty" doc:"The owner's alias, as text or a number: the caller, or anyone if the caller is an admin."`
	TimeStamp any    `json:"timeStamp,omitempty" doc:"Ignored."`
}

// ShortAnswer is the answer to a ShortRequest.
type ShortAnswer struct {
	ShortURL string `json:"shortURL"`
}
