package wire

import "time"

// SetEnvironment makes an environment, or changes the fields that it has.
type SetEnvironment struct {
	Domain string             `json:"domain,omitempty" doc:"What the file's subdomains are under."`
	Target string             `json:"target,omitempty" doc:"The URL that queries go to."`
	NoCode Optional[[]string] `json:"no_code,omitzero" doc:"The subdomains that need no registration code."`
	Source Optional[string]   `json:"source,omitzero" doc:"The file's URL on a content server. Null removes it."`
	Poll   string             `json:"poll,omitempty" doc:"How often the source is asked, such as 1m."`
	Delay  Optional[string]   `json:"delay,omitzero" doc:"How long a change in the source waits, such as 0s or 30m. With null it waits for a refresh."`
}

// Environment is one place where a vanity file is live.
type Environment struct {
	Name       string     `json:"name"`
	Domain     string     `json:"domain"`
	Target     string     `json:"target"`
	NoCode     []string   `json:"no_code" nullable:"false"`
	Version    uint64     `json:"version" doc:"The live version; 0 before the first release."`
	Paths      int        `json:"paths"`
	ReleasedAt *time.Time `json:"released_at"`
	ReleasedBy string     `json:"released_by" doc:"Empty for the source."`
	Previous   uint64     `json:"previous" doc:"What a rollback returns to; 0 if there is nothing."`
	Pending    []Pending  `json:"pending" nullable:"false"`
	Source     *Source    `json:"source,omitempty"`
	ETag       string     `json:"etag" doc:"For If-Match."`
}

// Pending is a version that waits to go live.
type Pending struct {
	Version uint64     `json:"version"`
	From    string     `json:"from" doc:"The environment that it is promoted from; empty for the source."`
	User    string     `json:"user"`
	Due     *time.Time `json:"due" doc:"Null if it waits for a refresh."`
}

// Source is where an environment's file is polled.
type Source struct {
	URL          string     `json:"url" doc:"Without its password and its query, which may be secret."`
	Poll         string     `json:"poll"`
	Delay        *string    `json:"delay" doc:"Null if a change waits for a refresh."`
	Failure      string     `json:"failure" doc:"Empty while all is well."`
	FailingSince *time.Time `json:"failing_since"`
}

// VanityEvent is one entry of an environment's history.
type VanityEvent struct {
	At       time.Time  `json:"at"`
	User     string     `json:"user" doc:"Empty for the source."`
	Action   string     `json:"action" enum:"configured,pushed,promoted,scheduled,cancelled,rolled back,fetched,released,refreshed"`
	Version  uint64     `json:"version"`
	Released bool       `json:"released" doc:"The event made the version live."`
	Replaced uint64     `json:"replaced" doc:"The version that was live before."`
	Kept     bool       `json:"kept" doc:"The version can still be read."`
	Due      *time.Time `json:"due"`
	Note     string     `json:"note"`
}

// Promotion asks for another environment's live version.
type Promotion struct {
	From    string `json:"from"`
	After   string `json:"after,omitempty" doc:"A delay, such as 30m. Left out, now."`
	Version uint64 `json:"version,omitempty" doc:"Refuse unless this is still the version that is live there."`
}

// Rollback names the version to return to.
type Rollback struct {
	To uint64 `json:"to,omitempty" doc:"Left out, the version before."`
}

// Release is what a command did to an environment, or would do.
type Release struct {
	Environment string     `json:"environment"`
	Version     uint64     `json:"version" doc:"What is live now, or will be when it is due."`
	Replaced    uint64     `json:"replaced" doc:"What was live before. If it is the same, nothing was released."`
	Due         *time.Time `json:"due"`
	DryRun      bool       `json:"dry_run"`
	Cancelled   []string   `json:"cancelled" nullable:"false" doc:"What was waiting to go live and no longer is, in plain words."`
	Diff        VanityDiff `json:"diff" doc:"It lists the first 1,000 changes."`
}

// VanityDiff is what changes for visitors between two files.
type VanityDiff struct {
	Added   int            `json:"added"`
	Changed int            `json:"changed"`
	Removed int            `json:"removed"`
	Changes []VanityChange `json:"changes" nullable:"false"`
}

// VanityChange is one path that differs.
type VanityChange struct {
	Path string `json:"path" doc:"The subdomain, a slash and the path."`
	From string `json:"from" doc:"Empty if it is added."`
	To   string `json:"to" doc:"Empty if it is removed."`
}

// VanityCheck describes a file with no faults.
type VanityCheck struct {
	Subdomains int `json:"subdomains"`
	Paths      int `json:"paths"`
}

// VanityTest says where a URL goes and why.
type VanityTest struct {
	Status      int       `json:"status" doc:"What a visitor gets; 0 if the host is no vanity site."`
	Location    string    `json:"location" doc:"Empty unless there is exactly one."`
	Variants    []Variant `json:"variants" nullable:"false" doc:"For a split, each variant with its Location."`
	Environment string    `json:"environment"`
	Version     uint64    `json:"version"`
	Path        string    `json:"path"`
	Line        int       `json:"line"`
	Code        string    `json:"code"`
	Reason      string    `json:"reason"`
}
