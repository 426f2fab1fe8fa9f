package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/vanity"
	"hopring/internal/wire"
)

// redirectVanity serves a request to a vanity site, which is nil if it is not live.
func (s *Server) redirectVanity(v *visit, site *vanity.Site) {
	entry, code, err := site.Find(v.code, &v.key)
	switch {
	case v.view.Cluster.Restoring != "":
		pageUnavailable.write(v.ctx)
	case err != nil:
		pageNotFound.write(v.ctx)
	case v.view.Blocks(&entry.Verdict, entry.Locations):
		pageBlocked.write(v.ctx)
	default:
		var variant *pb.Variant
		if entry.Variants != nil {
			variant = link.Pick(entry.Variants, v.Lot(entry.Clicks.Key))
		}
		v.key = entry.Redirect(variant).Append(v.key[:0], v.ctx.URI().QueryString())
		v.text = entry.Fill(v.text[:0], v.key, code)
		s.leave(v, http.StatusFound, &entry.Clicks, variant.GetName())
	}
}

// testURL explains what redirectVanity would do, and counts no click.
func (*Server) testURL(ctx context.Context, in *struct {
	URL string `query:"url" required:"true" maxLength:"8000" doc:"The scheme may be left out."`
}) (*body[wire.VanityTest], error) {
	view, address := exchangeOf(ctx).view, strings.TrimSpace(in.URL)
	if head, _, _ := strings.Cut(address, "?"); !strings.Contains(head, "://") {
		address = "https://" + address
	}
	host, _, path := link.Split(address)
	if host == "" {
		return nil, link.Invalid("url", "has no host; write it like join.example.com/CODE/share")
	}
	env := vanity.Claimant(view.Vanity, host)
	out := &body[wire.VanityTest]{wire.VanityTest{Variants: []wire.Variant{}, Environment: env.GetName(), Version: env.GetLive()}}
	t := &out.Body
	site, isVanity := view.Hosts.Site(host)
	entry, code, err := site.Find(link.AppendCode(nil, []byte(path)), new([]byte))
	switch {
	case !isVanity:
		t.Reason = host + " is not a vanity site: no environment has released it"
	case isOwn([]byte(path)):
		t.Reason = "this path is Hopring's own on every host"
	case err != nil:
		t.Status, t.Reason = http.StatusNotFound, err.Error()
	default:
		t.Path, t.Line, t.Code = entry.Name(), int(entry.Line), string(code)
		t.Reason = fmt.Sprintf("it matches %s, on line %d of version %d in %s", t.Path, t.Line, t.Version, t.Environment)
		if view.Blocks(&entry.Verdict, entry.Locations) {
			t.Status, t.Reason = http.StatusGone, t.Reason+", but a destination is on the blocklist"
			break
		}
		address, _, _ = strings.Cut(address, "#")
		_, query, _ := strings.Cut(address, "?")
		locate := func(v *pb.Variant) string {
			return string(entry.Fill(nil, entry.Redirect(v).Append(nil, []byte(query)), code))
		}
		if t.Status = http.StatusFound; entry.Variants == nil {
			t.Location = locate(nil)
		}
		for _, v := range entry.Variants {
			t.Variants = append(t.Variants, wire.Variant{Name: v.Name, Weight: int(v.Weight), To: locate(v)})
		}
	}
	return out, nil
}
