package formats

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"hopring/internal/link"
	"hopring/internal/wire"
)

// Row is one link of a file. Its Domain and Identity are not filled in.
type Row struct {
	wire.ImportRow
	Line int
	// Refusal is why the row cannot be imported, if that shows in the file.
	Refusal string
	// OnDefault means that the file says that the row is on Hopring's default domain.
	OnDefault bool
	// Content is, for a row with no code, all that tells it from others, however the file was saved.
	Content string
}

// conversion makes rows of a record.
type conversion struct {
	*record
	file      *File
	surveying bool
	row       Row
	// fatal is a fault of the whole file.
	fatal error
}

var (
	closedStates = strings.Fields("disabled deactivated inactive banned blocked deleted removed expired paused suspended unpublished private protected off no false")
	openStates   = strings.Fields("active live enabled open published ok on yes true ready approved done sent")
	// mangled is what a spreadsheet makes of a code with an e in it, or of many digits.
	mangled = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)
)

func (c *conversion) rows() (rows []*Row) {
	if slices.ContainsFunc(c.cells, func(cell string) bool { return !utf8.ValidString(cell) }) {
		c.fatal = fmt.Errorf("line %d is not UTF-8; save the file as UTF-8, or name its encoding, as in --encoding windows-1252", c.line)
		return nil
	}
	if version := number(c.get(fieldVersion)); version > ExportFormat {
		c.fatal = fmt.Errorf("the export has format %d, from a newer version of Hopring; this one reads up to %d, so upgrade it", version, ExportFormat)
		return nil
	}
	c.row.Line, c.row.Refusal = c.line, c.refusal
	if c.remark != "" {
		c.warn(c.remark)
	}
	if extra := len(c.layout.headings); len(c.cells) > extra && !isBlank(c.cells[extra:]) && c.file.table.book == nil {
		c.refuse("it has %d cells, and the heading has %d; put quotes around a cell that has a %q in it", len(c.cells), extra, c.file.table.comma)
	}
	c.describe()
	c.restrict()
	c.route()
	if c.surveying {
		for _, i := range c.layout.others {
			if i < len(c.cells) && trim(c.cells[i]) != "" {
				c.leaveOut(i)
			}
		}
	}

	// Bitly keeps the code that it drew beside those that were chosen.
	whole := c.row
	for i, short := range slices.Concat([]string{c.get(fieldShort)}, strings.FieldsFunc(c.get(fieldSecondShort), func(r rune) bool { return strings.ContainsRune(" ,;|", r) })) {
		if c.row = whole; i > 0 {
			c.row.Clicks = 0
		}
		c.name(short)
		rows = append(rows, new(c.row))
	}
	if len(rows) > 1 && rows[0].Code == "" {
		rows[1].Clicks = whole.Clicks
		return rows[1:]
	}
	return rows
}

// leaveOut notes a column that is no field, unless it may hold a restriction, which must not be passed over unasked.
func (c *conversion) leaveOut(column int) {
	heading := c.layout.headings[column]
	c.warn(leftOut + heading)
	for part, name := range map[string]string{"expir": "expires", "passw": "password"} {
		_, settled := c.file.opts.Columns[name]
		if !settled && !c.has(choosable[name]) && strings.Contains(strings.ToLower(heading), part) {
			c.fatal = fmt.Errorf("the column %q looks like a restriction; use it with --column %q, or leave it out with --column %s=", link.Clip(heading), name+"="+link.Clip(heading), name)
		}
	}
}

// set gives a field its value. With none, an exact format that has the column clears it, and any other says nothing of it.
func set[T any](c *conversion, f field, into *wire.Optional[T], value T, given bool) {
	if given || c.layout.format.exact && c.has(f) {
		*into = wire.Optional[T]{Given: true, Null: !given, Value: value}
	}
}

func (c *conversion) describe() {
	r, format := &c.row, c.layout.format
	if r.LongURL = c.get(fieldURL); r.LongURL == "" {
		c.refuse("it has no destination")
	}
	if format.templates && strings.Contains(r.LongURL, "{{") {
		c.refuse("its destination is a template")
	}
	title, tags := c.get(fieldTitle), c.tags()
	if format.html {
		title = html.UnescapeString(title)
	}
	// A long description must not cost a link that is in print.
	if link.CheckTitle(title) != nil {
		title = string([]rune(title)[:link.MaxTitle])
		c.warn(fmt.Sprintf("the title is cut to %d characters", link.MaxTitle))
	}
	set(c, fieldTitle, &r.Title, title, title != "")
	set(c, fieldTags, &r.Tags, tags, len(tags) > 0)
	r.CreatedAt, r.UpdatedAt, r.Clicks = c.time(fieldCreated), c.time(fieldUpdated), c.count(fieldClicks)
	r.Owner, r.Reuse, r.Generated = c.get(fieldOwner), c.is(fieldReuse), c.has(fieldCustom) && c.get(fieldCustom) == ""
}

func (c *conversion) restrict() {
	r := &c.row
	for i, when := range []*wire.Optional[string]{&r.ExpirationDate, &r.StartsAt} {
		f := []field{fieldExpires, fieldStarts}[i]
		if t := c.time(f); t != nil {
			*when = wire.Set(t.Format(time.RFC3339Nano))
		} else {
			set(c, f, when, "", false)
		}
	}
	limit := c.count(fieldMaxVisits)
	if set(c, fieldMaxVisits, &r.MaxVisits, int64(limit), limit > 0); c.has(fieldVisits) {
		r.Visits = c.count(fieldVisits)
	} else if limit > 0 {
		r.Visits = min(r.Clicks, limit)
	}
	// The cell is never shown, since it may be the password or its hash.
	password := trim(c.get(fieldPassword))
	if r.PasswordHash = c.get(fieldHash); r.PasswordHash == "" && !isAmong(password, no) && !isAmong(password, nothing) {
		c.refuse("it has a password, which this file cannot carry over; create the link with a new one")
	}
	if r.PasswordHash == "" {
		set(c, fieldPassword, &r.Password, "", false)
	}
	enabled, saysEnabled := c.flag(fieldEnabled)
	disabled := c.is(fieldDisabled) || saysEnabled && !enabled || isAmong(c.get(fieldStatus), closedStates)
	set(c, fieldDisabled, &r.Disabled, disabled, disabled)
	if c.is(fieldUnsafe) {
		c.refuse("it was marked unsafe and showed a warning first, which Hopring would not")
	}
	if c.is(fieldPattern) {
		c.refuse("it is a pattern, and a link has one code")
	}
}

// route reads how the link redirects.
func (c *conversion) route() {
	r, format := &c.row, c.layout.format
	given, isNumber := parseCount(c.get(fieldStatus))
	status := int(given)
	switch {
	case !isNumber && format.status != 0 && c.get(fieldStatus) != "":
		c.unreadable(fieldStatus, "is not a status")
	case !isNumber && c.get(fieldStatus) != "" && !isAmong(c.get(fieldStatus), openStates) && !isAmong(c.get(fieldStatus), closedStates):
		c.unreadable(fieldStatus, "may mean that the link is closed; change it to active or disabled, or leave the column out with --column status=")
	case status == 303:
		status = 302
	case isNumber && (status < 300 || status > 399) && (format.Name != "sheet" || status != 200 && status != 1):
		c.refuse("its status is %d, which is no redirect", status)
	case status < 300 || status > 399:
		status = format.status
	}
	set(c, fieldStatus, &r.RedirectStatus, status, status != 0)
	forwards, says := c.flag(fieldQuery)
	set(c, fieldQuery, &r.ForwardQuery, forwards, says || format.dropsQuery)

	rules, variants := decode[[]wire.Rule](c, fieldRules), decode[[]wire.Variant](c, fieldVariants)
	for i, f := range []field{fieldApple, fieldGoogle} {
		if to := c.get(f); to != "" {
			rules = append(rules, wire.Rule{Device: []string{[]string{"ios", "android"}[i]}, To: to})
		}
	}
	if byCountry := decode[map[string]string](c, fieldGeo); byCountry != nil {
		for _, country := range slices.Sorted(maps.Keys(byCountry)) {
			rules = append(rules, wire.Rule{Country: []string{country}, To: byCountry[country]})
		}
	}
	set(c, fieldRules, &r.Rules, rules, len(rules) > 0)
	set(c, fieldVariants, &r.Variants, variants, len(variants) > 0)
	if c.is(fieldHiddenRules) {
		c.warn("the link has redirect rules that are not in the file, so everyone goes to its main destination")
	}
	if c.is(fieldSubdomains) {
		c.warn("the redirect covered subdomains too, and the link is on its one domain")
	}
}

// name gives the row its host and its code, from a short URL or the alias.
func (c *conversion) name(short string) {
	r, alias := &c.row, c.get(fieldAlias)
	if strings.Contains(alias, "://") {
		short, alias = alias, ""
	}
	if first, _, nested := strings.Cut(short, "/"); !strings.Contains(short, "://") && strings.Contains(first, ".") && (nested || c.layout.format.unheaded != "") {
		short = "https://" + short
	}
	path := short
	if strings.Contains(short, "://") {
		if r.Host, _, path = link.Split(short); r.Host == "" || strings.Contains(short, "?") {
			c.refuse("%q is not a short URL with a host and no query", link.Clip(short))
		}
	}
	if c.layout.format.escaped {
		// Its code lacks the base path that is in print, or has it escaped.
		path, alias = cmp.Or(path, alias), ""
	}
	r.Code = strings.Trim(cmp.Or(alias, string(link.AppendUnescaped(nil, path))), "/")
	if domain := c.get(fieldDomain); domain != "" && domain != r.Host && !strings.EqualFold(domain, wire.DefaultDomain) {
		host, err := link.ParseHost(cmp.Or(link.Host(domain), link.Host("https://"+domain), domain))
		if r.Host = host; err != nil {
			c.refuse("domain: %v", err)
		}
	}
	r.OnDefault = c.layout.format.exact && r.Host == ""
	switch {
	case !utf8.ValidString(r.Code):
		r.Code = path
		c.refuse("its code is not UTF-8")
	case strings.Contains(r.Code, "E+") && mangled.MatchString(r.Code):
		c.refuse("a spreadsheet has turned its code into the number %s; make the column text, and put the code back", r.Code)
	case r.Code == "" && short != "":
		c.refuse("it is the domain's own address, with no code; `hopring domains update --root` sets where that leads")
	case r.Code == "":
		r.Content = c.content()
	}
}

// content is the same whatever the columns are taken for, and in whatever order and spelling the sheet was saved.
func (c *conversion) content() string {
	parts := []string{""}
	for i, cell := range c.cells {
		if i == c.layout.column[fieldURL] || i < len(c.layout.headings) && fold(c.layout.headings[i]) == problemHeading {
			continue
		}
		// Which of day and month comes first is not known yet, so they are put in order.
		if m, err := (&dates{zone: time.UTC}).parse(trim(cell), 0); err == nil && (!numberPattern.MatchString(trim(cell)) || m.Year() >= 2015 && m.Year() < 2045) {
			cell = fmt.Sprint(m.Year(), "x", min(m.Day(), int(m.Month())), "x", max(m.Day(), int(m.Month())))
		} else if isAmong(trim(cell), yes) || isAmong(trim(cell), no) {
			cell = fmt.Sprint(isAmong(trim(cell), yes))
		}
		if cell = fold(strings.ReplaceAll(cell, "(", "")); cell != "" {
			parts = append(parts, cell)
		}
	}
	slices.Sort(parts)
	return c.row.LongURL + strings.Join(parts, "\x00")
}
