package api

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"hopring/internal/auth"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/node"
	"hopring/ring"
)

// maxCount leaves an imported total room to grow, and keeps it exact in JSON.
const maxCount = 1 << 50

var rowOutcomes = map[pb.Outcome]string{
	pb.Outcome_OUTCOME_DONE: wire.RowCreated, pb.Outcome_OUTCOME_REPEATED: wire.RowUnchanged, pb.Outcome_OUTCOME_OVERWRITTEN: wire.RowOverwritten,
}

// importRows fails as a whole only for what is no row's fault. Sending them again is safe.
func (s *Server) importRows(ctx context.Context, e *exchange, batch *wire.ImportBatch) ([]wire.RowResult, error) {
	now, creations := time.Now(), make([]*node.Creation, len(batch.Rows))
	owners := map[string]string{"": e.caller.User}
	for i := range batch.Rows {
		row := &batch.Rows[i]
		c := &node.Creation{Import: &pb.Import{Clicks: row.Clicks, Overwrite: batch.Overwrite, User: e.caller.User, At: now.UnixMilli()}}
		if creations[i], c.Err = c, s.readRow(e, row, c); c.Err == nil {
			c.Link.Owner, c.Err = s.rowOwner(ctx, e, row.Owner, owners, batch.DryRun)
		}
		if c.Err != nil {
			continue
		}
		finishRow(row, c, now, i)
	}
	(&walk{exchange: e, server: s, ctx: ctx}).refuseLoops(creations)
	if batch.DryRun {
		s.node.Try(ctx, e.caller, creations...)
	} else {
		s.node.Create(e.caller, creations...)
	}

	if err := s.adoptHosts(ctx, e, batch, creations); err != nil {
		return nil, err
	}

	results, written := make([]wire.RowResult, len(creations)), 0
	for i, c := range creations {
		if c.Err != nil {
			p := s.problemFor(c.Err)
			if p.Status >= http.StatusTooManyRequests {
				return nil, c.Err
			}
			results[i] = wire.RowResult{Outcome: wire.RowRefused, Cause: p.Detail}
			continue
		}
		if results[i].Outcome = rowOutcomes[c.Outcome]; c.Outcome != pb.Outcome_OUTCOME_REPEATED && !batch.DryRun {
			written++
		}
		if batch.ShortURLs && c.Link.Code != "" {
			results[i].ShortURL = e.shortURL(c.Domain, c.Link.Code)
		}
	}
	if !e.caller.Admin {
		s.limits.writes.Charge(e.view.Settings.Writes, []byte(e.caller.User), written-1)
	}
	return results, nil
}

// adoptHosts notes the hosts of the rows that are in the default domain now.
func (s *Server) adoptHosts(ctx context.Context, e *exchange, batch *wire.ImportBatch, creations []*node.Creation) error {
	var hosts []string
	for i, c := range creations {
		if host := batch.Rows[i].Host; c.Err == nil && host != "" && c.Domain == "" && !e.view.IsDefaultHost(host) && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	if len(hosts) == 0 || batch.DryRun {
		return nil
	}
	return s.node.Change(ctx, &pb.Command{Op: &pb.Command_AdoptHosts{AdoptHosts: &pb.AdoptHosts{Hosts: hosts, Admin: e.caller.Admin}}})
}

func (s *Server) readRow(e *exchange, row *wire.ImportRow, c *node.Creation) error {
	if row.Password.Value != "" {
		return link.Invalid("password", "an import takes only password_hash")
	}
	edit, err := s.read(e, wire.Set(row.LongURL), &row.LinkFields)
	if err != nil {
		return err
	}
	l := edit.Values
	c.Link, c.Import.Fields, l.Visits, l.Imported = l, edit.Fields, row.Visits, true
	if l.PasswordHash = row.PasswordHash; l.PasswordHash != "" {
		if c.Import.Fields = append(c.Import.Fields, pb.Field_FIELD_PASSWORD); !auth.IsPasswordHash(l.PasswordHash) {
			return link.Invalid("password_hash", "is not one that Hopring made")
		}
	}
	if max(row.Clicks, row.Visits) > maxCount {
		return link.Invalid("clicks", "is over the limit of %d", maxCount)
	}
	if row.Host != "" {
		if row.Host, err = link.ParseHost(row.Host); err != nil {
			return &link.FieldError{Field: "host", Err: err}
		}
		if _, isVanity := e.view.Hosts.Site(row.Host); isVanity && row.Domain == "" {
			return link.Invalid("host", "%s is a vanity site, where this link would not answer; place it on a registered domain with --domain-map", row.Host)
		}
	}
	// A sheet that was written back has short URLs under base_url, whose path is not part of a code.
	if host, _, prefix := link.Split(e.view.Settings.BaseURL); prefix != "" && host == row.Host {
		row.Code = strings.TrimPrefix(row.Code, prefix[1:]+"/")
	}
	if l.Custom = row.Code != "" && !row.Generated; row.Code != "" {
		if l.Code, err = link.ParseAlias(row.Code); err != nil {
			return &link.FieldError{Field: "code", Err: err}
		}
	} else if row.Identity == "" {
		return link.Invalid("identity", "a row needs a code or an identity")
	}
	c.Domain, err = e.domain(row.Domain)
	return err
}

// finishRow gives a link that has its owner its times, and what it is found by.
func finishRow(row *wire.ImportRow, c *node.Creation, now time.Time, i int) {
	l := c.Link
	// A date in the future would stay at the top of every list.
	if link.Stamp(l, now, i); row.CreatedAt != nil {
		l.CreatedAt = min(max(row.CreatedAt.UnixMilli(), 1), l.CreatedAt)
	}
	if row.UpdatedAt != nil && row.UpdatedAt.UnixMilli() > l.CreatedAt {
		l.UpdatedAt = min(row.UpdatedAt.UnixMilli(), now.UnixMilli())
	}
	if l.Code == "" {
		l.Request = link.Request(l.Owner, "import\n"+c.Domain+"\n"+row.Identity)
		return
	}
	// Its claim is in its shard only if the owner and the domain are those that its code was drawn for.
	plain := &pb.Link{Url: l.Url}
	if l.Reusable = row.Reuse && row.Generated; l.Reusable {
		plain.Location, plain.ExpiresAt = l.Location, l.ExpiresAt
		l.Reusable = len(link.Difference(plain, l).Fields) == 0 && ring.SlotOf(link.Claim(c.Domain, l)) == ring.SlotOf(link.Key(c.Domain, l.Code))
	}
}

// rowOwner returns the user whose link a row becomes. known holds those that have been looked up.
func (s *Server) rowOwner(ctx context.Context, e *exchange, alias string, known map[string]string, dryRun bool) (string, error) {
	if !e.caller.Admin {
		return e.caller.User, nil
	}
	if known[alias] != "" {
		return known[alias], nil
	}
	if _, err := auth.ParseAlias(alias); err != nil {
		return "", &link.FieldError{Field: "owner", Err: err}
	}
	if dryRun && e.view.User(alias) == nil {
		return alias, nil
	}
	u, err := s.owner(ctx, alias)
	known[alias] = u.GetAlias()
	return u.GetAlias(), err
}
