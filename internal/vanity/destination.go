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
	nearPlaceholder = regexp.MustCompile(`(?i)\$?(\{|%7b)+[\s\w]*code\s*(\}|%7d)+`)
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
	switch {
	case text == "":
		return nil, errors.New("it is empty; for the target with no query, write ?")
	case strings.Contains(text, "&amp;") || strings.Contains(text, " &") || strings.Contains(text, "& "):
		return nil, errors.New("it has &amp; or a space beside an &, which would become part of a name or a value; write a plain &")
	case !strings.ContainsAny(key, ":/?") && hasValue || query != text && !strings.Contains(key, "://"):
		return link.ParseQuery("?" + query)
	case !strings.ContainsAny(key, ":/?."):
		return nil, errors.New("it is neither a URL nor a query like ccid=A; if it is meant as a query, start it with ?")
	case strings.HasPrefix(text, placeholder) || strings.Contains(text, placeholder) && codeInHost.MatchString(text):
		return nil, errors.New("{code} could change the host here, and visitors choose the code; put it in the path or the query")
	}
	return c.parseURL(text)
}

func (c *checker) parseURL(text string) (*pb.Target, error) {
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

// Recheck holds a stored file to the rules that depend on where and when it goes live. Its error may be Faults.
func Recheck(f *pb.VanityFile, rules Rules) (err error) {
	c := &checker{Rules: rules, Checked: Checked{Subdomains: f.Subdomains}}
	if c.Paths, err = Paths(f); err != nil {
		return err
	}
	for _, p := range c.Paths {
		for _, v := range p.Variants {
			if strings.HasPrefix(v.To.Url, "?") {
				continue
			}
			if _, err := c.parseURL(v.To.Url); err != nil {
				c.fail(int(p.Line), p.Subdomain+"/"+p.Path, "the destination: %v", err)
			}
		}
	}
	if c.findLoops(); len(c.faults) > 0 {
		return c.faults
	}
	return nil
}
