package vanity

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hopring/internal/link"
	"hopring/internal/pb"
)

const (
	placeholder = "{code}"
	// maxPlaceholders bounds how much a code can add to a Location.
	maxPlaceholders = 10
)

var (
	nearPlaceholder = regexp.MustCompile(`(?i)\$?(\{|%7b)+\s*code\s*(\}|%7d)+`)
	// codeInHost finds a placeholder before the path, or in the domain of an address.
	codeInHost = regexp.MustCompile(`^[^:]*:(/+[^/?#]*|[^/?#]*@[^/?#]*)\{code\}`)
)

// parseDestination reads a whole URL, or else a query for the target, which it returns with its ?.
func (c *checker) parseDestination(raw, subdomain string) (*pb.Target, error) {
	text := strings.TrimSpace(raw)
	if err := c.checkPlaceholders(text, subdomain); err != nil {
		return nil, err
	}
	query := strings.TrimPrefix(text, "?")
	key, _, hasValue := strings.Cut(query, "=")
	if !strings.ContainsAny(key, ":/?") && (hasValue || !strings.Contains(key, ".")) || query != text && !strings.Contains(key, "://") {
		return link.ParseQuery("?" + query)
	}
	schemes := c.Schemes
	if scheme, _, _ := strings.Cut(text, ":"); schemes == nil {
		schemes = []string{strings.ToLower(scheme)}
	}
	to, err := link.ParseDestination(text, schemes)
	if err == nil && c.Blocking != nil {
		if entry := c.Blocking(link.Host(link.Location(to))); entry != "" {
			return nil, fmt.Errorf("%s is on the blocklist", entry)
		}
	}
	return to, err
}

func (c *checker) checkPlaceholders(text, subdomain string) error {
	if !strings.Contains(text, "{") && !strings.Contains(text, "%7") {
		return nil
	}
	found := nearPlaceholder.FindAllString(text, maxPlaceholders+1)
	if i := slices.IndexFunc(found, func(s string) bool { return s != placeholder }); i >= 0 {
		return fmt.Errorf("%s would be sent as it is; write %s", link.Clip(found[i]), placeholder)
	}
	switch {
	case len(found) == 0:
	case len(found) > maxPlaceholders:
		return fmt.Errorf("has %s more than %d times", placeholder, maxPlaceholders)
	case strings.HasPrefix(text, placeholder) || !strings.Contains(text[:strings.Index(text, placeholder)], "=") && codeInHost.MatchString(text):
		return errors.New("{code} could change the host here, and visitors choose the code; put it in the path or the query")
	case slices.Contains(c.Environment.GetNoCode(), subdomain):
		return fmt.Errorf("has %s, but %s needs no code, so there may be none", placeholder, subdomain)
	}
	return nil
}

// ParseTarget checks the URL that an environment's queries go to.
func ParseTarget(text string) (string, error) {
	to, err := link.ParseDestination(text, []string{"http", "https"})
	if err == nil && strings.ContainsAny(text, "?#{}") {
		err = errors.New("must be a plain URL with no query or fragment, such as https://welcome.example.com")
	}
	return link.Location(to), err
}

// findLoops reports the paths that lead back to themselves through the file's own sites.
func (c *checker) findLoops() {
	e := c.Environment
	if e.GetDomain() == "" {
		return
	}
	// Only a path that leads to the environment's own domain can be part of a loop.
	inward := slices.DeleteFunc(slices.Clone(c.Paths), func(p *pb.VanityPath) bool {
		return !slices.ContainsFunc(p.Variants, func(v *pb.Variant) bool { return strings.HasSuffix(link.Host(link.Location(v.To)), "."+e.Domain) })
	})
	sites := compile(e, c.Subdomains, inward)
	const open, closed = 1, 2
	state := map[*Entry]int{}
	var follow func(*Entry)
	follow = func(entry *Entry) {
		state[entry] = open
		for _, location := range entry.Locations() {
			host, _, path := link.Split(location)
			next, _, _ := sites[host].Find(link.AppendCode(nil, []byte(path)), new([]byte))
			if next != nil && state[next] == open {
				c.fail(int(entry.Line), entry.Name(), "the destination leads back here, so visitors would loop")
			} else if next != nil && state[next] != closed {
				follow(next)
			}
		}
		state[entry] = closed
	}
	for _, p := range inward {
		if entry := sites[Host(e, p.Subdomain)].entries[fold(p.Path)]; state[entry] == 0 {
			follow(entry)
		}
	}
}
