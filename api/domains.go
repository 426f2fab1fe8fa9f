package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"hopring/fsm"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
	"hopring/node"
)

func (r rest) domainRoutes() {
	register(r, users, "GET /api/v1/domains", describe("list-domains", "List the domains"), r.listDomains)
	register(r, admins, "POST /api/v1/domains", withStatus(describe("create-domain", "Register a domain"), http.StatusCreated), r.createDomain)
	register(r, admins, "PATCH /api/v1/domains/{name}", describe("update-domain", `Change a domain's destinations; the default domain is "default"`), r.updateDomain)
	register(r, admins, "DELETE /api/v1/domains/{name}", describe("delete-domain", "Remove a domain that has no links"), r.deleteDomain)
}

// domain returns the stored name of a domain, which for the default one is empty.
func (e *exchange) domain(name string) (string, error) {
	if name == "" || name == wire.DefaultDomain {
		return "", nil
	}
	host, err := link.ParseHost(name)
	switch {
	case err != nil:
		return "", &link.FieldError{Field: "domain", Err: err}
	case e.view.Domain(host) != nil:
		return host, nil
	case e.view.IsDefaultHost(host):
		return "", nil
	}
	return "", link.Invalid("domain", "%s is not a registered domain; an admin can add it, or leave it out for the default one", host)
}

// DomainPath names a domain.
type DomainPath struct {
	Name string `path:"name" maxLength:"1000"`
}

func (p DomainPath) stored(e *exchange) (string, error) {
	name, err := e.domain(p.Name)
	if err != nil {
		return "", problem(http.StatusNotFound, "no domain has this name")
	}
	return name, nil
}

func showDomain(d *pb.Domain) wire.Domain {
	show := func(to *pb.Target) wire.Optional[string] {
		return wire.Optional[string]{Given: true, Null: to == nil, Value: to.GetUrl()}
	}
	return wire.Domain{Name: cmp.Or(d.GetName(), wire.DefaultDomain), DomainFields: wire.DomainFields{
		Root: show(d.GetRoot()), NotFound: show(d.GetNotFound()), Expired: show(d.GetExpired()),
	}}
}

func showDomains(view *fsm.View) (domains []wire.Domain) {
	for _, d := range view.Domains() {
		domains = append(domains, showDomain(d))
	}
	domains[0].Hosts = slices.Clone(view.Cluster.Adopted)
	if host := link.Host(view.Settings.BaseURL); host != "" && !slices.Contains(domains[0].Hosts, host) {
		domains[0].Hosts = append(domains[0].Hosts, host)
	}
	return domains
}

func (*Server) listDomains(ctx context.Context, _ *nothing) (*body[wire.List[wire.Domain]], error) {
	return newList(showDomains(exchangeOf(ctx).view)), nil
}

func (s *Server) createDomain(ctx context.Context, in *body[wire.Domain]) (*body[wire.Domain], error) {
	name, err := link.ParseHost(in.Body.Name)
	switch {
	case err != nil:
		return nil, &link.FieldError{Field: "name", Err: err}
	case name == wire.DefaultDomain:
		return nil, node.Refusal("name: the default domain is always there; change it instead")
	case exchangeOf(ctx).view.Sizes().Domains >= maxDomains:
		return nil, full("domains", maxDomains)
	}
	return s.setDomain(ctx, name, &in.Body.DomainFields, true)
}

func (s *Server) updateDomain(ctx context.Context, in *struct {
	DomainPath
	Body wire.DomainFields
}) (*body[wire.Domain], error) {
	name, err := in.stored(exchangeOf(ctx))
	if err != nil {
		return nil, err
	}
	return s.setDomain(ctx, name, &in.Body, false)
}

func (s *Server) setDomain(ctx context.Context, name string, fields *wire.DomainFields, create bool) (*body[wire.Domain], error) {
	e := exchangeOf(ctx)
	var fault error
	read := func(field string, given wire.Optional[string]) *pb.Target {
		if !given.Given {
			return nil
		}
		if given.Null {
			return &pb.Target{}
		}
		to, err := e.destination(given.Value)
		// Another path of the domain can be a link, which makes a fine home page. But unknown paths all end up here.
		if host, _, path := link.Split(link.Location(to)); err == nil && host != "" && host == cmp.Or(name, link.Host(e.origin(""))) &&
			(field == "root_url") == (strings.Trim(path, "/") == "") {
			err = errors.New("leads back to this domain, so visitors would loop")
		}
		if err != nil {
			fault = &link.FieldError{Field: field, Err: err}
		}
		return to
	}
	d := &pb.Domain{Name: name, Root: read("root_url", fields.Root), NotFound: read("not_found_url", fields.NotFound), Expired: read("expired_url", fields.Expired)}
	if fault != nil {
		return nil, fault
	}
	if err := s.node.Change(ctx, &pb.Command{Op: &pb.Command_SetDomain{SetDomain: &pb.SetDomain{Domain: d, Create: create}}}); err != nil {
		return nil, err
	}
	view, err := s.node.FreshView(ctx)
	return &body[wire.Domain]{showDomain(view.Domain(name))}, err
}

func (s *Server) deleteDomain(ctx context.Context, in *DomainPath) (*nothing, error) {
	name, err := in.stored(exchangeOf(ctx))
	if err != nil {
		return nil, err
	}
	if host, _ := link.ParseHost(in.Name); slices.Contains(exchangeOf(ctx).view.Cluster.Adopted, host) {
		return nil, s.node.Change(ctx, &pb.Command{Op: &pb.Command_DeleteDomain{DeleteDomain: host}})
	}
	if name == "" {
		return nil, node.Refusal("the default domain cannot be removed")
	}
	// Its host would go over to the default domain, where the same codes lead elsewhere.
	links, more, err := s.node.List(ctx, &pb.ScanRequest{Filter: &pb.Filter{Domain: &name}, Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(links) > 0 || more != nil {
		return nil, node.Refusal("this domain still has links; delete them first")
	}
	return nil, s.node.Change(ctx, &pb.Command{Op: &pb.Command_DeleteDomain{DeleteDomain: name}})
}
