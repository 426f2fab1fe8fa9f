package vanity

import (
	"fmt"
	"maps"

	"hopring/internal/pb"
)

// Hosts is every vanity site at one moment. Nothing in it may be changed.
type Hosts struct {
	// sites is nil for a host that is not in a live file.
	sites map[string]*Site
	// compiled holds each environment's sites under all that they were made from, for the next Hosts to take over.
	compiled map[string]map[string]*Site
}

// NewHosts prepares the live files of a state. It takes from old what has not changed.
func NewHosts(old Hosts, state *pb.Vanity, files Files) (Hosts, error) {
	h := Hosts{sites: map[string]*Site{}, compiled: map[string]map[string]*Site{}}
	for _, site := range state.Sites {
		h.sites[site.Host] = nil
	}
	for _, e := range state.Environments {
		file := File(state, files, e.Live)
		key := fmt.Sprintf("%d %x %v %s %s", e.Id, file.GetDigest(), e.NoCode, e.Domain, e.Target)
		if h.compiled[key] = old.compiled[key]; h.compiled[key] == nil {
			paths, err := Paths(file)
			if err != nil {
				return h, fmt.Errorf("vanity version %d: %w", e.Live, err)
			}
			h.compiled[key] = compile(e, file.GetSubdomains(), paths)
		}
		maps.Copy(h.sites, h.compiled[key])
	}
	return h, nil
}

// Site reports whether a host is a vanity site, and returns it if it is live. It does not keep host.
func (h Hosts) Site(host string) (site *Site, isVanity bool) {
	site, isVanity = h.sites[host]
	return site, isVanity
}
