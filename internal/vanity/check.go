package vanity

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"hopring/internal/link"
	"hopring/internal/pb"
)

// Limits on a file.
const (
	MaxPaths      = 200_000
	MaxSubdomains = 500
	// maxVisited bounds the values in a file, each of which takes some 200 bytes to check.
	maxVisited = 6 * MaxPaths
)

// Rules are what a file is checked against, besides its own sense.
type Rules struct {
	// Schemes are those that a destination may have; nil for any that can be allowed.
	Schemes []string
	// Blocking, if not nil, returns the entry of the blocklist that covers a host.
	Blocking func(host string) string
	// Environment is where the file is to go live, as far as that is known. It may be nil.
	Environment *pb.Environment
}

// Checked is a file with no faults.
type Checked struct {
	Text       string
	Subdomains []string
	Paths      []*pb.VanityPath
}

// Check reads a file. Its error is Faults.
func Check(raw []byte, rules Rules) (*Checked, error) {
	text, fault := decode(raw)
	var root *yaml.Node
	if fault == nil {
		root, fault = parseTree(text)
	}
	if fault != nil {
		return nil, Faults{*fault}
	}
	c := &checker{Rules: rules, Checked: Checked{Text: text}}
	if root != nil && root.ShortTag() != "!!null" {
		c.file(root)
	}
	if len(c.faults) == 0 && len(c.Paths) == 0 {
		c.fail(1, "", "the file is empty: it has no paths")
	}
	if c.findLoops(); len(c.faults) > 0 {
		slices.SortStableFunc(c.faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
		return nil, c.faults
	}
	return &c.Checked, nil
}

type checker struct {
	Rules
	Checked
	faults Faults
	// visited and size measure the file with its aliases unfolded.
	visited, size int
	stopped       bool
}

func (c *checker) fail(line int, place, format string, args ...any) {
	if c.stopped {
		return
	}
	c.faults = append(c.faults, Fault{line, link.Clip(place), fmt.Sprintf(format, args...)})
	if len(c.faults) == maxFaults-1 {
		c.stop(line, "there are too many faults to go on")
	}
}

func (c *checker) stop(line int, format string, args ...any) {
	if !c.stopped {
		c.faults, c.stopped = append(c.faults, Fault{Line: line, Message: fmt.Sprintf(format, args...)}), true
	}
}

// unalias returns what a node stands for, and counts it.
func (c *checker) unalias(n *yaml.Node) *yaml.Node {
	n = cmp.Or(n.Alias, n)
	if c.visited, c.size = c.visited+1, c.size+len(n.Value); c.visited > maxVisited || c.size > MaxFile {
		c.stop(n.Line, "with its aliases written out, the file is over the limit of %d MB or %d values", MaxFile>>20, maxVisited)
	}
	return n
}

// pairs yields a mapping's names and values, with those that YAML's << brings in and it does not override.
func (c *checker) pairs(n *yaml.Node, depth int) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(name, value *yaml.Node) bool) {
		var merged []*yaml.Node
		for i := 0; i < len(n.Content) && !c.stopped; i += 2 {
			name, value := c.unalias(n.Content[i]), c.unalias(n.Content[i+1])
			switch {
			case name.Kind != yaml.ScalarNode:
				c.fail(name.Line, "", "a name must be plain text; put it in quotes")
			case name.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
				merged = append(merged, value.Content...)
			case name.Tag == "!!merge":
				merged = append(merged, value)
			case !yield(name, value):
				return
			}
		}
		if merged != nil {
			c.mergeIn(n, merged, depth, yield)
		}
	}
}

func (c *checker) mergeIn(n *yaml.Node, merged []*yaml.Node, depth int, yield func(name, value *yaml.Node) bool) {
	own := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		own[n.Content[i].Value] = true
	}
	for _, other := range merged {
		if other = c.unalias(other); other.Kind != yaml.MappingNode || depth == maxDepth {
			c.stop(other.Line, "<< must bring in a mapping, and not itself")
			return
		}
		for name, value := range c.pairs(other, depth+1) {
			if !own[name.Value] && !yield(name, value) {
				return
			}
			own[name.Value] = true
		}
	}
}

// firstLines finds the names that are written twice.
type firstLines map[string]int

func (c *checker) once(seen firstLines, key string, line int, place string) {
	if first, twice := seen[key]; twice {
		c.fail(line, place, "this is on line %d too, and letter case makes no difference; keep one", first)
	} else {
		seen[key] = line
	}
}

func (c *checker) file(root *yaml.Node) {
	if root.Kind != yaml.MappingNode {
		c.fail(root.Line, "", `the file must map subdomains to paths, like {"join": {"share": "ccid=A"}}`)
		return
	}
	seen := firstLines{}
	for name, paths := range c.pairs(root, 0) {
		subdomain, err := ParseSubdomain(name.Value)
		if err == nil {
			err = fitsDomain(c.Environment, subdomain)
		}
		if err != nil {
			subdomain = name.Value
			c.fail(name.Line, subdomain, "%v", err)
		}
		c.once(seen, subdomain, name.Line, name.Value)
		if c.Subdomains = append(c.Subdomains, subdomain); len(c.Subdomains) > MaxSubdomains {
			c.stop(name.Line, "the file is over the limit of %d subdomains", MaxSubdomains)
		}
		if paths.Kind == yaml.MappingNode {
			c.site(subdomain, paths)
		} else {
			c.fail(name.Line, subdomain, `a subdomain must map paths to destinations, like {"share": "ccid=A"}`)
		}
	}
}

func (c *checker) site(subdomain string, paths *yaml.Node) {
	seen := make(firstLines, len(paths.Content)/2)
	for name, value := range c.pairs(paths, 0) {
		faults, place := len(c.faults), subdomain+"/"+name.Value
		path, err := ParsePath(name.Value)
		if err != nil {
			c.fail(name.Line, place, "%v", err)
		} else {
			c.once(seen, fold(path), name.Line, place)
		}
		p := &pb.VanityPath{Subdomain: subdomain, Path: path, Line: uint32(name.Line)}
		if value.Kind == yaml.MappingNode {
			p.Variants = c.split(subdomain, place, value)
		} else {
			p.Variants = []*pb.Variant{{To: c.to(subdomain, place, value)}}
		}
		if len(c.faults) > faults {
			continue
		}
		if c.Paths = append(c.Paths, p); len(c.Paths) > MaxPaths {
			c.stop(name.Line, "the file is over the limit of %d paths", MaxPaths)
		}
	}
}

// fields returns the values of a mapping that must have just these names. Those that are missing are nil.
func (c *checker) fields(place string, n *yaml.Node, names ...string) []*yaml.Node {
	values, seen := make([]*yaml.Node, len(names)), firstLines{}
	for name, value := range c.pairs(n, 0) {
		if i := slices.Index(names, fold(name.Value)); i >= 0 {
			c.once(seen, names[i], name.Line, place)
			values[i] = value
		} else {
			c.fail(name.Line, place, "%q does not belong here, where only %q can be", link.Clip(name.Value), names)
		}
	}
	for i, value := range values {
		if value == nil {
			c.fail(n.Line, place, "%q is missing", names[i])
		}
	}
	return values
}

func (c *checker) split(subdomain, place string, n *yaml.Node) (variants []*pb.Variant) {
	list := c.fields(place, n, "variants")[0]
	if list == nil {
		return nil
	}
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 || len(list.Content) > link.MaxVariants {
		c.fail(list.Line, place, "variants must be a list of 1 to %d", link.MaxVariants)
		return nil
	}
	names := firstLines{}
	for _, item := range list.Content {
		if item = c.unalias(item); item.Kind != yaml.MappingNode {
			c.fail(item.Line, place, `a variant must be like {"name": "a", "weight": 50, "to": "ccid=A"}`)
			continue
		}
		// A weight at fault stays 1, so that it is not reported again as part of a sum of 0.
		v, f := &pb.Variant{Weight: 1}, c.fields(place, item, "name", "weight", "to")
		if weight := f[1]; weight != nil {
			if w, err := strconv.ParseFloat(weight.Value, 64); err == nil && w >= 0 && w <= link.MaxWeight && w == float64(int(w)) {
				v.Weight = uint32(w)
			} else {
				c.fail(weight.Line, place, "the weight %q is not a whole number from 0 to %d", link.Clip(weight.Value), link.MaxWeight)
			}
		}
		if f[2] != nil {
			v.To = c.to(subdomain, place, f[2])
		}
		if f[0] != nil {
			c.once(names, fold(f[0].Value), f[0].Line, place)
			v.Name, variants = f[0].Value, append(variants, v)
		}
	}
	if err := link.CheckVariants(variants); err != nil && len(names) == len(variants) {
		c.fail(list.Line, place, "variants: %v", err)
	}
	return variants
}

func (c *checker) to(subdomain, place string, n *yaml.Node) *pb.Target {
	if n.ShortTag() != "!!str" {
		c.fail(n.Line, place, "the destination must be text: a query like ccid=A, or a whole URL")
		return nil
	}
	to, err := c.parseDestination(n.Value, subdomain)
	if err != nil {
		c.fail(n.Line, place, "the destination: %v", err)
	}
	return to
}
