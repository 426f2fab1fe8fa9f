package api

import (
	"bytes"
	"time"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/node"
)

// reading gathers the fields of a request into an edit. It keeps the first fault.
type reading struct {
	*exchange
	edit *pb.Edit
	err  error
}

func (e *exchange) read(url wire.Optional[string], f *wire.LinkFields) (*pb.Edit, error) {
	r := reading{exchange: e, edit: &pb.Edit{Values: &pb.Link{}}}
	l := r.edit.Values
	r.field(url.Given, pb.Field_FIELD_URL, "long_url", func() error {
		d, err := link.ParseDestination(url.Value, e.view.Settings.Schemes)
		link.SetDestination(l, d)
		return err
	})
	r.field(f.ExpirationDate.Given, pb.Field_FIELD_EXPIRY, "expiration_date", func() (err error) {
		if !f.ExpirationDate.Null {
			l.ExpiresAt, err = link.ParseExpiry(f.ExpirationDate.Value)
		}
		return err
	})
	r.field(f.Title.Given, pb.Field_FIELD_TITLE, "title", func() error {
		l.Title = f.Title.Value
		return link.CheckTitle(l.Title)
	})
	r.field(f.Tags.Given, pb.Field_FIELD_TAGS, "tags", func() (err error) {
		l.Tags, err = link.ParseTags(f.Tags.Value)
		return err
	})
	return r.edit, r.err
}

func (r *reading) field(given bool, field pb.Field, name string, parse func() error) {
	if !given || r.err != nil {
		return
	}
	r.edit.Fields = append(r.edit.Fields, field)
	if err := parse(); err != nil {
		r.err = &link.FieldError{Field: name, Err: err}
	}
}

// creation checks a request for a link. A fault is left in the creation.
func (e *exchange) creation(in *wire.CreateLink, idempotencyKey string, now time.Time) *node.Creation {
	edit, err := e.read(wire.Set(in.LongURL), &in.LinkFields)
	if err != nil {
		return &node.Creation{Err: err}
	}
	l := edit.Values
	l.Owner, l.CreatedAt, l.Request = e.caller.User, now.UnixMilli(), link.Request(e.caller.User, idempotencyKey)
	l.Reusable = len(edit.Fields) == 1 && in.CustomAlias == "" && (in.Reuse == nil || *in.Reuse)
	if lifetime := e.view.Settings.DefaultExpiry; !in.ExpirationDate.Given && lifetime > 0 {
		l.ExpiresAt = now.Add(lifetime).UnixMilli()
	}
	if link.Expired(l.ExpiresAt, l.CreatedAt) {
		return &node.Creation{Err: link.Invalid("expiration_date", `is in the past; give a later time, or "never"`)}
	}
	if l.Custom = in.CustomAlias != ""; l.Custom {
		if l.Code, err = link.ParseAlias(in.CustomAlias); err != nil {
			return &node.Creation{Err: &link.FieldError{Field: "custom_alias", Err: err}}
		}
	}
	domain, err := e.domain(in.Domain)
	return &node.Creation{Stored: node.Stored{Link: l, Domain: domain}, Err: err}
}

// edit checks a patch of the link that s names.
func (e *exchange) edit(s *pb.Subject, in *wire.PatchLink) (*pb.Edit, error) {
	// Passing over a new name in silence would look like a rename that worked.
	domain := link.Domain(s.Key)
	if in.CustomAlias != "" && !bytes.Equal(link.Key(domain, norm.NFC.String(in.CustomAlias)), s.Key) {
		return nil, link.Invalid("custom_alias", "a link cannot be renamed, since it may be in print; create another")
	}
	if named, err := e.domain(in.Domain); in.Domain != "" && (err != nil || named != domain) {
		return nil, link.Invalid("domain", "a link cannot move to another domain; create another, or name its own with ?domain=")
	}
	return e.read(in.LongURL, &in.LinkFields)
}

// domain returns the stored name of a domain.
func (e *exchange) domain(name string) (string, error) {
	if name != "" {
		return "", link.Invalid("domain", "%q is not a registered domain; leave it out for the default one", name)
	}
	return "", nil
}
