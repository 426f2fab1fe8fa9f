package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/auth"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
)

// maxPasswords bounds the hashing that one batch can ask for.
const maxPasswords = 20

// reading gathers the fields of a request into an edit. It keeps the first fault.
type reading struct {
	edit *pb.Edit
	err  error
}

// field takes in one field of a request. Null leaves it at the zero value, which is its default.
func field[T any](r *reading, id pb.Field, given wire.Optional[T], parse func(T) error) {
	if !given.Given || r.err != nil {
		return
	}
	if r.edit.Fields = append(r.edit.Fields, id); given.Null {
		return
	}
	if err := parse(given.Value); errors.As(err, new(*link.FieldError)) || isBusy(err) {
		r.err = err
	} else if err != nil {
		r.err = &link.FieldError{Field: linkFields[id].name, Err: err}
	}
}

func (s *Server) read(e *exchange, url wire.Optional[string], f *wire.LinkFields) (*pb.Edit, error) {
	l := &pb.Link{}
	r := &reading{edit: &pb.Edit{Values: l}}
	url.Null = false // A link cannot be without one, and the empty text says so.
	field(r, pb.Field_FIELD_URL, url, func(raw string) error {
		to, err := e.destination(raw)
		l.Url, l.Location = to.GetUrl(), to.GetLocation()
		return err
	})
	field(r, pb.Field_FIELD_EXPIRY, f.ExpirationDate, func(text string) (err error) { l.ExpiresAt, err = link.ParseExpiry(text); return })
	field(r, pb.Field_FIELD_START, f.StartsAt, func(text string) (err error) { l.StartsAt, err = link.ParseStart(text); return })
	field(r, pb.Field_FIELD_TITLE, f.Title, func(title string) error { l.Title = title; return link.CheckTitle(title) })
	field(r, pb.Field_FIELD_TAGS, f.Tags, func(tags []string) (err error) { l.Tags, err = link.ParseTags(tags); return })
	field(r, pb.Field_FIELD_DISABLED, f.Disabled, func(disabled bool) error { l.Disabled = disabled; return nil })
	field(r, pb.Field_FIELD_QUERY, f.ForwardQuery, func(forward bool) error { l.DropQuery = !forward; return nil })
	field(r, pb.Field_FIELD_STATUS, f.RedirectStatus, func(status int) (err error) { l.RedirectStatus, err = link.ParseStatus(status); return })
	field(r, pb.Field_FIELD_MAX_VISITS, f.MaxVisits, func(n int64) error {
		if l.MaxVisits = uint64(n); n < 1 {
			return errors.New("must be 1 or more, or null for no limit")
		}
		return nil
	})
	field(r, pb.Field_FIELD_RULES, f.Rules, func(rules []wire.Rule) (err error) { l.Rules, err = e.rules(rules); return })
	field(r, pb.Field_FIELD_VARIANTS, f.Variants, func(variants []wire.Variant) (err error) { l.Variants, err = e.variants(variants); return })
	field(r, pb.Field_FIELD_PASSWORD, f.Password, func(password string) (err error) { l.PasswordHash, err = s.linkPassword(e, password); return })
	if r.err == nil && link.Expired(l.ExpiresAt, l.StartsAt) {
		r.err = link.Invalid("starts_at", "is after expiration_date, so the link would never work")
	}
	return r.edit, r.err
}

// destination checks a URL against the rules, the settings and the blocklist.
func (e *exchange) destination(raw string) (*pb.Target, error) {
	to, err := link.ParseDestination(raw, e.view.Settings.Schemes)
	if err != nil || e.view.Sizes().Blocked == 0 {
		return to, err
	}
	if entry := e.view.Blocking(link.Host(link.Location(to))); entry != "" {
		return nil, fmt.Errorf("%s is on the blocklist", entry)
	}
	return to, nil
}

func (e *exchange) rules(given []wire.Rule) (rules []*pb.Rule, err error) {
	if len(given) > link.MaxRules {
		return nil, fmt.Errorf("there are %d, and the limit is %d", len(given), link.MaxRules)
	}
	for i, g := range given {
		rule, err := link.ParseRule(g.Device, g.Language, g.Country)
		if err != nil {
			return nil, &link.FieldError{Field: fmt.Sprintf("rules[%d]", i), Err: err}
		}
		if rule.To, err = e.destination(g.To); err != nil {
			return nil, &link.FieldError{Field: fmt.Sprintf("rules[%d].to", i), Err: err}
		}
		rules = append(rules, rule)
	}
	return rules, checkChoices(&pb.Link{Rules: rules})
}

func (e *exchange) variants(given []wire.Variant) (variants []*pb.Variant, err error) {
	if len(given) > link.MaxVariants {
		return nil, fmt.Errorf("there are %d, and the limit is %d", len(given), link.MaxVariants)
	}
	for i, g := range given {
		to, err := e.destination(g.To)
		if err != nil {
			return nil, &link.FieldError{Field: fmt.Sprintf("variants[%d].to", i), Err: err}
		}
		if g.Weight < 0 || g.Weight > link.MaxWeight {
			return nil, link.Invalid(fmt.Sprintf("variants[%d].weight", i), "must be from 0 to %d", link.MaxWeight)
		}
		variants = append(variants, &pb.Variant{Name: g.Name, Weight: uint32(g.Weight), To: to})
	}
	return variants, cmp.Or(link.CheckVariants(variants), checkChoices(&pb.Link{Variants: variants}))
}

func checkChoices(part *pb.Link) error {
	if size := part.SizeVT(); size > link.MaxChoices {
		return fmt.Errorf("they take %d bytes, and the limit is %d", size, link.MaxChoices)
	}
	return nil
}

func (s *Server) linkPassword(e *exchange, password string) (hash string, err error) {
	if hash = e.hashes[password]; hash != "" {
		return hash, nil
	}
	if err := auth.CheckPassword(password, 1); err != nil {
		return "", fmt.Errorf("%w, or null for none", err)
	}
	if len(e.hashes) == maxPasswords {
		return "", fmt.Errorf("one batch may have %d different passwords; send this link in another", maxPasswords)
	}
	if e.hashes == nil {
		e.hashes = map[string]string{}
	}
	e.hashes[password], err = s.hash(password)
	return e.hashes[password], err
}

// edit checks a patch of the link that subject names.
func (s *Server) edit(ctx context.Context, subject *pb.Subject, in *wire.PatchLink) (*pb.Edit, error) {
	e, domain := exchangeOf(ctx), link.Domain(subject.Key)
	// Passing over a new name in silence would look like a rename that worked.
	if in.CustomAlias != "" && !bytes.Equal(link.Key(domain, norm.NFC.String(in.CustomAlias)), subject.Key) {
		return nil, link.Invalid("custom_alias", "a link cannot be renamed, since it may be in print; create another")
	}
	if named, err := e.domain(in.Domain); in.Domain != "" && (err != nil || named != domain) {
		return nil, link.Invalid("domain", "a link cannot move to another domain; create another, or name its own with ?domain=")
	}
	edit, err := s.read(e, in.LongURL, &in.LinkFields)
	if err != nil {
		return nil, err
	}
	return edit, s.newWalk(ctx).check(subject.Key, edit.Values)
}
