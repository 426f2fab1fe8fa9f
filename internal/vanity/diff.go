package vanity

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hopring/internal/pb"
	"hopring/internal/wire"
)

// Describe writes a path's destinations on one line.
func Describe(p *pb.VanityPath) string {
	if p.Variants[0].Name == "" {
		return p.Variants[0].To.Url
	}
	parts := make([]string, len(p.Variants))
	for i, v := range p.Variants {
		parts[i] = fmt.Sprintf("%s (weight %d): %s", v.Name, v.Weight, v.To.Url)
	}
	return strings.Join(parts, " | ")
}

func diffKey(p *pb.VanityPath) string { return p.Subdomain + "/" + fold(p.Path) }

// Diff returns what changes for visitors between two files, by path. It lists at most limit changes, and counts all.
func Diff(before, after []*pb.VanityPath, limit int) wire.VanityDiff {
	old := make(map[string]*pb.VanityPath, len(before))
	for _, p := range before {
		old[diffKey(p)] = p
	}
	d := wire.VanityDiff{Changes: []wire.VanityChange{}}
	note := func(count *int, p *pb.VanityPath, from, to string) {
		*count++
		d.Changes = append(d.Changes, wire.VanityChange{Path: p.Subdomain + "/" + p.Path, From: from, To: to})
	}
	for _, p := range after {
		key := diffKey(p)
		if was := old[key]; was == nil {
			note(&d.Added, p, "", Describe(p))
		} else if from, to := Describe(was), Describe(p); from != to {
			note(&d.Changed, p, from, to)
		}
		delete(old, key)
	}
	for _, p := range old {
		note(&d.Removed, p, Describe(p), "")
	}
	slices.SortFunc(d.Changes, func(a, b wire.VanityChange) int { return cmp.Compare(a.Path, b.Path) })
	d.Changes = d.Changes[:min(len(d.Changes), limit)]
	return d
}

// DiffFiles is Diff for stored files, of which either may be nil.
func DiffFiles(from, to *pb.VanityFile, limit int) (wire.VanityDiff, error) {
	if bytes.Equal(from.GetMeaning(), to.GetMeaning()) {
		from, to = nil, nil
	}
	before, beforeErr := Paths(from)
	after, afterErr := Paths(to)
	return Diff(before, after, limit), cmp.Or(beforeErr, afterErr)
}
