package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hopring/internal/formats"
	"hopring/internal/link"
	"hopring/internal/wire"
)

const (
	skip = "skip"
	// maxHosts is more than a cluster can have domains.
	maxHosts = 2000
)

// hostSet is the hosts of a file's rows. The default domain of one of our exports is among them, as the empty host.
type hostSet map[string]bool

func (h hostSet) add(r *formats.Row) {
	if (r.Host != "" || r.OnDefault) && len(h) <= maxHosts {
		h[r.Host] = true
	}
}

// place returns the domain that each host goes to, which for the default one is empty.
func (h hostSet) place(domains []wire.Domain, given map[string]string) (places map[string]string, notes []string, err error) {
	if len(h) > maxHosts {
		return nil, nil, fmt.Errorf("the file has over %d short domains; if that column is about the destinations, leave it out with --column domain=", maxHosts)
	}
	known := map[string]string{wire.DefaultDomain: "", "": ""}
	for _, d := range domains {
		if d.Name != wire.DefaultDomain {
			known[d.Name] = d.Name
		}
		for _, host := range d.Hosts {
			known[host] = ""
		}
	}
	places = map[string]string{}
	for from, to := range given {
		host, hostErr := link.ParseHost(strings.TrimSpace(from))
		target, targetErr := link.ParseHost(cmp.Or(strings.TrimSpace(to), wire.DefaultDomain))
		if err := cmp.Or(hostErr, targetErr); err != nil {
			return nil, nil, fmt.Errorf("--domain-map: %w", err)
		}
		place, isKnown := known[target]
		if target == skip {
			place = skip
		} else if !isKnown {
			return nil, nil, fmt.Errorf("--domain-map: %s is not a registered domain; name one that is, or default, or skip", target)
		}
		if host == wire.DefaultDomain {
			host = ""
		}
		places[host] = place
	}
	var open []string
	unregistered := 0
	for _, host := range slices.Sorted(maps.Keys(h)) {
		place, isKnown := known[host]
		if place == "" {
			unregistered++
		}
		if _, mapped := places[host]; !mapped {
			if places[host] = place; !isKnown {
				open = append(open, host)
			}
		}
		if !isKnown && places[host] == "" {
			notes = append(notes, fmt.Sprintf("%s is not a registered domain, so its links go to the default domain, and it cannot be registered afterwards.", host))
		}
	}
	if len(open) > 0 && unregistered > 1 {
		return nil, nil, fmt.Errorf("the file has several domains, and these are not registered: %s; register each with `hopring domains add`, or place it as in --domain-map %s=default, or =skip",
			strings.Join(open[:min(len(open), 20)], ", "), open[0])
	}
	return places, notes, nil
}

// Pairs reads the NAME=VALUE texts of a flag.
func Pairs(flag string, texts []string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, text := range texts {
		name, value, found := strings.Cut(text, "=")
		if pairs[strings.TrimSpace(name)] = strings.TrimSpace(value); !found {
			return nil, fmt.Errorf("--%s takes NAME=VALUE, not %q", flag, text)
		}
	}
	return pairs, nil
}
