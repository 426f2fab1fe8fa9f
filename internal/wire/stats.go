package wire

// Stats is the clicks of a link or a vanity path.
type Stats struct {
	Clicks   uint64 `json:"clicks" doc:"In the days that were asked for. With no from or to, all that it has ever had."`
	Bots     uint64 `json:"bots" doc:"Bots, link previews and prefetches, which are in no other figure."`
	Visitors uint64 `json:"visitors" doc:"An estimate of the different visitors."`
	Days     []Day  `json:"days" nullable:"false" doc:"The UTC days that had visits, oldest first."`
	Audience
	Variants map[string]uint64 `json:"variants"`
}

// Audience is clicks by who made them.
type Audience struct {
	Referrers map[string]uint64 `json:"referrers" doc:"By host: the top 100, and direct and other."`
	Countries map[string]uint64 `json:"countries"`
	Devices   map[string]uint64 `json:"devices"`
	Browsers  map[string]uint64 `json:"browsers"`
	Systems   map[string]uint64 `json:"systems"`
}

// Day is one day's visits.
type Day struct {
	Date     string `json:"date" format:"date"`
	Clicks   uint64 `json:"clicks"`
	Bots     uint64 `json:"bots"`
	Visitors uint64 `json:"visitors" doc:"An estimate."`
}

// Overview is the clicks of a user's links, or of everyone's. Deleted links are not in it.
type Overview struct {
	From    string        `json:"from" format:"date"`
	To      string        `json:"to" format:"date"`
	Clicks  uint64        `json:"clicks"`
	Bots    uint64        `json:"bots"`
	Created uint64        `json:"created"`
	Days    []OverviewDay `json:"days" nullable:"false" doc:"The UTC days on which anything happened, oldest first."`
	Audience
	Top []TopLink `json:"top" nullable:"false"`
}

// OverviewDay is one day of many links.
type OverviewDay struct {
	Date    string `json:"date" format:"date"`
	Clicks  uint64 `json:"clicks"`
	Bots    uint64 `json:"bots"`
	Created uint64 `json:"created"`
}

// TopLink is a link with its clicks in some days.
type TopLink struct {
	ShortCode string `json:"short_code"`
	Domain    string `json:"domain"`
	ShortURL  string `json:"short_url"`
	LongURL   string `json:"long_url"`
	Title     string `json:"title"`
	Clicks    uint64 `json:"clicks"`
}

// VanityStats is the clicks of an environment.
type VanityStats struct {
	Days  []OverviewDay `json:"days" nullable:"false"`
	Paths []PathStats   `json:"paths" nullable:"false" doc:"The most clicked first."`
}

// PathStats is the clicks of one vanity path.
type PathStats struct {
	Path     string         `json:"path" doc:"The subdomain, a slash and the path, in lower case."`
	Clicks   uint64         `json:"clicks"`
	Bots     uint64         `json:"bots"`
	Variants []VariantStats `json:"variants" nullable:"false"`
}

// VariantStats is one arm's part of a path's clicks.
type VariantStats struct {
	Name   string  `json:"name"`
	Clicks uint64  `json:"clicks"`
	Share  float64 `json:"share" doc:"Of the clicks that had a variant, from 0 to 1."`
}

// Hot is what has been visited most in the last minute.
type Hot struct {
	Links  []HotLink  `json:"links" nullable:"false"`
	Shards []HotShard `json:"shards" nullable:"false"`
}

// HotLink is a link or a vanity path.
type HotLink struct {
	URL    string `json:"url"`
	Shard  int    `json:"shard"`
	Clicks uint64 `json:"clicks"`
	Bots   uint64 `json:"bots"`
}

// HotShard is the visits whose clicks go to one shard.
type HotShard struct {
	ID     int    `json:"id"`
	Visits uint64 `json:"visits"`
}
