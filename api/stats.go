package api

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"hopring/internal/clicks"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/vanity"
	"hopring/internal/wire"
)

const (
	overviewDays = 30
	hotLinks     = 20
)

func (r rest) statsRoutes() {
	register(r, users, "GET /api/v1/urls/{code}/stats", describe("get-stats", "A link's clicks, by day and by who clicked"), r.getStats)
	register(r, users, "GET /api/v1/stats", describe("get-overview", "Clicks and new links by day, and the top links: the caller's, or all for an admin"), r.getOverview)
	register(r, editors, "GET "+environmentPath+"/stats", describe("get-vanity-stats", "An environment's clicks by day and by path, with each variant's share"), r.getVanityStats)
	register(r, editors, "GET "+environmentPath+"/stats/{path}", describe("get-path-stats", "A vanity path's clicks, as for a link"), r.getPathStats)
	register(r, admins, "GET /api/v1/cluster/hot", describe("get-hot", "The hottest links and shards of the last minute"), r.getHot)
}

// Span asks for some days.
type Span struct {
	From string `query:"from" maxLength:"40" doc:"The first day, in UTC, such as 2030-12-01."`
	To   string `query:"to" maxLength:"40" doc:"The last day."`
}

// request returns the days as they are given; with neither, it asks for all time.
func (s Span) request() (*pb.StatsRequest, error) {
	r := &pb.StatsRequest{To: math.MaxUint32, Lifetime: s == Span{}}
	for _, end := range []struct {
		name, text string
		day        *uint32
	}{{"from", s.From, &r.From}, {"to", s.To, &r.To}} {
		if at, err := link.ParseStart(end.text); err == nil {
			*end.day = clicks.DayOf(at)
		} else if end.text != "" {
			return nil, link.Invalid(end.name, "%q is not a date; write one like 2030-12-31", end.text)
		}
	}
	if r.From > r.To {
		return nil, link.Invalid("from", "is after to")
	}
	return r, nil
}

func (s *Server) getStats(ctx context.Context, in *struct {
	LinkPath
	Span
}) (*body[wire.Stats], error) {
	subject, err := in.subject(exchangeOf(ctx))
	if err != nil {
		return nil, err
	}
	stored, err := s.node.Get(ctx, subject)
	if err != nil {
		return nil, err
	}
	return s.linkStats(ctx, in.Span, subject.Key, stored.Link.Nonce)
}

func (s *Server) getPathStats(ctx context.Context, in *struct {
	EnvironmentPath
	Path string `path:"path" maxLength:"1200" doc:"The subdomain and the path, such as join%2Fshare."`
	Span
}) (*body[wire.Stats], error) {
	env, err := exchangeOf(ctx).environment(in.Environment)
	if err != nil {
		return nil, err
	}
	subdomain, path, _ := strings.Cut(in.Path, "/")
	subdomain, subdomainErr := vanity.ParseSubdomain(subdomain)
	path, pathErr := vanity.ParsePath(path)
	if err := cmp.Or(subdomainErr, pathErr); err != nil {
		return nil, &link.FieldError{Field: "path", Err: err}
	}
	key := []byte(clicks.VanityPath(env.Id, subdomain+"/"+path).Key)
	if site, _ := exchangeOf(ctx).view.Hosts.Site(vanity.Host(env, subdomain)); !site.Has(path) {
		// One that has left the file keeps its clicks.
		if ever, err := s.linkStats(ctx, Span{}, key, 0); err != nil || ever.Body.Clicks+ever.Body.Bots == 0 {
			return nil, cmp.Or[error](err, problem(http.StatusNotFound, "no such path is live or has had clicks; write it like join/share, with no domain or code"))
		}
	}
	return s.linkStats(ctx, in.Span, key, 0)
}

func (s *Server) linkStats(ctx context.Context, span Span, key []byte, nonce uint32) (*body[wire.Stats], error) {
	request, err := span.request()
	if err != nil {
		return nil, err
	}
	request.Key, request.Nonce = key, nonce
	reply, err := s.node.LinkStats(ctx, request)
	if err != nil {
		return nil, err
	}
	l := reply.Links[0]
	stats := wire.Stats{
		Clicks: l.Clicks, Bots: l.Bots, Visitors: clicks.Visitors(l.Detail), Days: []wire.Day{},
		Audience: audience(l.Detail), Variants: clicks.Breakdown(l.Detail, clicks.Variant),
	}
	for _, d := range reply.Days {
		stats.Days = append(stats.Days, wire.Day{Date: clicks.Date(d.Day), Clicks: d.Clicks, Bots: d.Bots, Visitors: d.Visitors})
	}
	return &body[wire.Stats]{stats}, nil
}

func audience(sum *pb.Day) wire.Audience {
	by := func(d clicks.Dimension) map[string]uint64 { return clicks.Breakdown(sum, d) }
	return wire.Audience{Referrers: by(clicks.Referrer), Countries: by(clicks.Country), Devices: by(clicks.Device), Browsers: by(clicks.Browser), Systems: by(clicks.System)}
}

func showDays(days []*pb.DayTotals) []wire.OverviewDay {
	shown := []wire.OverviewDay{}
	for _, d := range days {
		shown = append(shown, wire.OverviewDay{Date: clicks.Date(d.Day), Clicks: d.Clicks, Bots: d.Bots, Created: d.Created})
	}
	return shown
}

func (s *Server) getOverview(ctx context.Context, in *struct {
	Span
	Owner string `query:"owner" doc:"Only an admin may name another."`
	Limit uint32 `query:"limit" default:"10" minimum:"1" maximum:"20" doc:"How many top links."`
}) (*body[wire.Overview], error) {
	e := exchangeOf(ctx)
	request, err := in.request()
	if err != nil {
		return nil, err
	}
	if request.Owner, err = e.whose(in.Owner); err != nil {
		return nil, err
	}
	if in.To == "" {
		request.To = max(clicks.DayOf(time.Now().UnixMilli()), request.From)
	}
	if in.From == "" {
		request.From = max(request.To, overviewDays) - overviewDays + 1
	}
	request.Lifetime, request.Limit = false, in.Limit
	reply, err := s.node.OwnerStats(ctx, request)
	if err != nil {
		return nil, err
	}
	o := wire.Overview{From: clicks.Date(request.From), To: clicks.Date(request.To), Days: showDays(reply.Days), Audience: audience(reply.Detail), Top: []wire.TopLink{}}
	for _, d := range reply.Days {
		o.Clicks, o.Bots, o.Created = o.Clicks+d.Clicks, o.Bots+d.Bots, o.Created+d.Created
	}
	for _, l := range reply.Links {
		domain := link.Domain(l.Key)
		o.Top = append(o.Top, wire.TopLink{ShortCode: l.Code, Domain: domain, ShortURL: e.shortURL(domain, l.Code), LongURL: l.Url, Title: l.Title, Clicks: l.Clicks})
	}
	return &body[wire.Overview]{o}, nil
}

func (s *Server) getVanityStats(ctx context.Context, in *struct {
	EnvironmentPath
	Span
	Limit uint32 `query:"limit" default:"100" minimum:"1" maximum:"200000" doc:"How many paths."`
}) (*body[wire.VanityStats], error) {
	env, envErr := exchangeOf(ctx).environment(in.Environment)
	request, spanErr := in.request()
	if err := cmp.Or(envErr, spanErr); err != nil {
		return nil, err
	}
	request.Owner, request.Limit = clicks.VanityOwner(env.Id), in.Limit
	reply, err := s.node.OwnerStats(ctx, request)
	if err != nil {
		return nil, err
	}
	stats := wire.VanityStats{Days: showDays(reply.Days), Paths: []wire.PathStats{}}
	for _, l := range reply.Links {
		stats.Paths = append(stats.Paths, wire.PathStats{
			Path: string(l.Key[len(request.Owner)+1:]), Clicks: l.Clicks, Bots: l.Bots, Variants: shares(clicks.Breakdown(l.Detail, clicks.Variant)),
		})
	}
	return &body[wire.VanityStats]{stats}, nil
}

func shares(counts map[string]uint64) []wire.VariantStats {
	variants, total := []wire.VariantStats{}, 0.0
	for _, n := range counts {
		total += float64(n)
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		variants = append(variants, wire.VariantStats{Name: name, Clicks: counts[name], Share: float64(counts[name]) / total})
	}
	return variants
}

func (s *Server) getHot(ctx context.Context, _ *nothing) (*body[wire.Hot], error) {
	e, hot := exchangeOf(ctx), s.node.Hot(ctx, hotLinks)
	out := wire.Hot{Links: []wire.HotLink{}}
	for _, l := range hot.Links {
		domain, code := link.Domain(l.Key), l.Code
		if id := clicks.Environment(domain); id != 0 {
			env := vanity.EnvironmentWithID(e.view.Vanity, id)
			if env == nil {
				continue
			}
			domain, code, _ = strings.Cut(code, "/")
			domain = vanity.Host(env, domain)
		}
		out.Links = append(out.Links, wire.HotLink{URL: e.shortURL(domain, code), Shard: int(e.view.ShardOf(l.Key)), Clicks: l.Clicks, Bots: l.Bots})
	}
	for shard, visits := range hot.Shards[:e.view.Cluster.Shards] {
		out.Shards = append(out.Shards, wire.HotShard{ID: shard, Visits: visits})
	}
	slices.SortStableFunc(out.Shards, func(a, b wire.HotShard) int { return cmp.Compare(b.Visits, a.Visits) })
	return &body[wire.Hot]{out}, nil
}
