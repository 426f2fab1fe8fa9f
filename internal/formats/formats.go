// Package formats reads the files in which links come from other shorteners and from spreadsheets, and writes our own.
//
// A format is a row of the table below, over five readers: delimited text, workbooks, JSON, Netlify's rules and nginx's maps.
//
// Invariants: every row is given or refused, never passed over, unless it is empty or a heading;
// a restriction that cannot be carried over refuses its row; memory does not grow with the rows.
package formats

import (
	"slices"
	"strings"
	"unicode"
)

// field is something that a column can mean.
type field int

// Where a heading could be two fields, the earlier has it.
const (
	fieldURL field = iota
	fieldAlias
	fieldShort
	fieldSecondShort
	fieldDomain
	fieldTitle
	fieldTags
	fieldCreated
	fieldUpdated
	fieldExpires
	fieldStarts
	fieldClicks
	fieldMaxVisits
	fieldPassword
	fieldDisabled
	fieldEnabled
	fieldStatus
	fieldQuery
	fieldRules
	fieldVariants
	// The rest belong to single formats.
	fieldOwner
	fieldHash
	fieldVisits
	fieldCustom
	fieldReuse
	fieldVersion
	fieldUnsafe
	fieldPattern
	fieldSubdomains
	fieldHiddenRules
	fieldApple
	fieldGoogle
	fieldGeo
	fieldCount
)

// headings gives each field its names, as fold spells them, best first.
type headings map[field]string

// common is for every format that does not say otherwise.
var common = headings{
	fieldURL: "longurl destinationurl targeturl originalurl longlink destinationlink originallink redirecturl redirectto landingpageurl fullurl finalurl " +
		"destination target landingpage long url urls link links to website webaddress page",
	fieldAlias:     "customalias alias aliases shortcode slug customslug keyword backhalf custombackhalf code key path shortname",
	fieldShort:     "shorturl shortlink shortenedurl shortenedlink bitlink short sourceurl oldurl from link url",
	fieldDomain:    "domain shortdomain",
	fieldTitle:     "title titles linktitle name linkname label description notes note comment",
	fieldTags:      "tags tag labels",
	fieldCreated:   "createdat datecreated created createdon createddate creationdate dateadded timestamp date",
	fieldUpdated:   "updatedat updated lastedit modified",
	fieldExpires:   "expirationdate expiresat expiration expires expireson expiry expirydate expirytime expirationtime expirein expireat validuntil validto enddate ends",
	fieldStarts:    "startsat validsince validfrom startdate starts notbefore",
	fieldClicks:    "clicks totalclicks clickcount visitcount visits hits engagements",
	fieldMaxVisits: "maxvisits maxclicks clicklimit visitlimit",
	fieldPassword:  "haspassword password passwordprotected passwordrequired protected",
	fieldDisabled:  "disabled banned blocked expired",
	fieldEnabled:   "enabled active",
	fieldStatus:    "redirectstatus statuscode status",
	fieldQuery:     "forwardquery",
	fieldRules:     "rules",
	fieldVariants:  "variants",
}

// Format is one program's way of listing links.
type Format struct {
	Name string
	// marks are sets of headings. A file that has all of one set is in this format.
	marks []string
	own   headings
	// unheaded names the columns of a file that has no heading.
	unheaded string
	// ignored are headings that are not worth saying that they were left out.
	ignored string
	// notes are said once for each file; tableNote only if it is not JSON.
	note, tableNote string
	// tagSeparators has the characters between tags. Empty, the first of , ; | that a cell has.
	tagSeparators string
	// status and dropsQuery are what the program does unless a row says otherwise.
	status     int
	dropsQuery bool
	// escaped means that aliases are percent-encoded, html that titles have entities, and templates that destinations can be Go templates.
	escaped, html, templates bool
	// exact means that cells are taken as they are, and that an empty one clears its field.
	exact bool
}

const noRestrictions = "so links that were closed there are open here."

// all is in the order in which formats are tried.
var all = []*Format{
	{
		Name: "hopring", marks: []string{"shortcode longurl owner haspassword"}, exact: true, tagSeparators: ",", ignored: "shorturl etag",
		own: headings{
			fieldAlias: "shortcode", fieldShort: "", fieldCustom: "customalias", fieldOwner: "owner", fieldHash: "passwordhash",
			fieldVisits: "visits", fieldReuse: "reuse", fieldVersion: "hopring",
		},
	},
	{
		Name: "shlink", marks: []string{"shortcode longurl datecreated meta", "createdat domain shortcode shorturl longurl"}, escaped: true, tagSeparators: "|",
		own: headings{
			fieldExpires: "metavaliduntil", fieldStarts: "metavalidsince", fieldMaxVisits: "metamaxvisits",
			fieldClicks: "visitssummarytotal visitscount visits", fieldHiddenRules: "hasredirectrules",
		},
		ignored:   "meta crawlable visitssummary visitssummarynonbots visitssummarybots",
		tableNote: "Shlink's CSV has no expiry or visit limits, " + noRestrictions + " The list from its REST API has them.",
	},
	{
		Name: "yourls", marks: []string{"keyword url timestamp", "shorturl url timestamp ip"}, unheaded: "keyword url title timestamp ip clicks", html: true, ignored: "ip",
		note: "YOURLS keeps passwords and expiry in its plugins and not in this file, " + noRestrictions,
	},
	{Name: "kutt", marks: []string{"address target banned"}, own: headings{fieldAlias: "address"}, ignored: "id"},
	{
		Name: "bitly", marks: []string{"link customlink", "bitlink"}, own: headings{fieldSecondShort: "customlink customlinks custombitlinks"},
		note: "Bitly's export has no expiry, " + noRestrictions + " Links on bit.ly itself go on leading to Bitly.",
	},
	{
		Name: "chhoto", marks: []string{"shortlink longlink hits"}, own: headings{fieldAlias: "shortlink"},
	},
	{
		Name: "dub", marks: []string{"shortlink destinationurl"}, tagSeparators: ",", ignored: "id linkid",
		tableNote: "Dub's export has no passwords or expiry, " + noRestrictions,
	},
	{
		Name: "golink", marks: []string{"short long lastedit"}, own: headings{fieldAlias: "short"}, templates: true,
		note: "golink ignores hyphens in names and passes on the rest of a path, and Hopring does neither. Its clicks are not in this file.",
	},
	{
		Name: "sink", marks: []string{"id url slug createdat updatedat"}, ignored: "id",
		own: headings{fieldQuery: "redirectwithquery", fieldUnsafe: "unsafe", fieldApple: "apple", fieldGoogle: "google", fieldGeo: "geo"},
	},
	{
		Name: "cloudflare", marks: []string{"sourceurl targeturl subpathmatching"}, status: 301, dropsQuery: true, ignored: "preservepathsuffix",
		unheaded: "sourceurl targeturl status preservequerystring includesubdomains subpathmatching preservepathsuffix",
		own:      headings{fieldQuery: "preservequerystring", fieldSubdomains: "includesubdomains", fieldPattern: "subpathmatching"},
	},
	{Name: "netlify", status: 301},
	{Name: "nginx", note: "A map has no status or access rules, so the links answer 302 to everyone."},
	{Name: "sheet", ignored: problemHeading},
}

// Names lists the formats.
func Names() (names []string) {
	for _, f := range all {
		names = append(names, f.Name)
	}
	return names
}

func named(name string) *Format {
	if i := slices.IndexFunc(all, func(f *Format) bool { return f.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// recognize returns the format that has some folded headings.
func recognize(folded []string) *Format {
	for _, f := range all {
		for _, mark := range f.marks {
			if !slices.ContainsFunc(strings.Fields(mark), func(name string) bool { return !slices.Contains(folded, name) }) {
				return f
			}
		}
	}
	return named("sheet")
}

// fold returns what a heading has in common with its other spellings. A remark in brackets is not part of it.
func fold(heading string) string {
	heading, _, _ = strings.Cut(heading, "(")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}
