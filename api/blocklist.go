package api

import (
	"cmp"
	"context"
	"fmt"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
)

func (r rest) blocklistRoutes() {
	register(r, admins, "GET /api/v1/blocklist", describe("list-blocklist", "List the blocked hosts"), r.listBlocklist)
	register(r, admins, "PATCH /api/v1/blocklist", bulk(describe("change-blocklist", "Block and unblock hosts, with their subdomains")), r.changeBlocklist)
}

func (*Server) listBlocklist(ctx context.Context, in *Paging) (*body[wire.Page[string]], error) {
	return pageOf(*in, exchangeOf(ctx).view.Blocklist, func(host string) string { return host })
}

func (s *Server) changeBlocklist(ctx context.Context, in *body[wire.BlocklistChange]) (*body[wire.BlocklistSize], error) {
	add, addErr := parseHosts("add", in.Body.Add)
	remove, removeErr := parseHosts("remove", in.Body.Remove)
	if err := cmp.Or(addErr, removeErr); err != nil {
		return nil, err
	}
	view := exchangeOf(ctx).view
	total := view.Sizes().Blocked
	for _, host := range add {
		if view.Blocking(host) != host {
			total++
		}
	}
	if total > max(maxBlocked, view.Sizes().Blocked) {
		return nil, full("blocked hosts", maxBlocked)
	}
	if err := s.node.Change(ctx, &pb.Command{Op: &pb.Command_ChangeBlocklist{ChangeBlocklist: &pb.ChangeBlocklist{Add: add, Remove: remove}}}); err != nil {
		return nil, err
	}
	view, err := s.node.FreshView(ctx)
	return &body[wire.BlocklistSize]{wire.BlocklistSize{Total: view.Sizes().Blocked}}, err
}

func parseHosts(field string, given []string) (hosts []string, err error) {
	hosts = make([]string, len(given))
	for i, text := range given {
		if hosts[i], err = link.ParseHost(text); err != nil {
			return nil, &link.FieldError{Field: fmt.Sprintf("%s[%d]", field, i), Err: err}
		}
	}
	return hosts, nil
}
