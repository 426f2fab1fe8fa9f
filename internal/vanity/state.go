package vanity

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hopring/internal/pb"
)

// Limits on the state, which every node holds in memory.
const (
	MaxEnvironments = 20
	maxSites        = 10_000
	keptEvents      = 200
	// An environment can go back keptVersions, as long as all files fit in keptBytes. One step back is always kept.
	keptVersions = 20
	keptBytes    = 64 << 20
)

// Files returns the stored file with a digest, or nil.
type Files func(digest []byte) *pb.VanityFile

// Environment returns the environment with a name, or nil.
func Environment(state *pb.Vanity, name string) *pb.Environment {
	return first(state.Environments, func(e *pb.Environment) bool { return e.Name == name })
}

// EnvironmentWithID returns the environment with an ID, or nil.
func EnvironmentWithID(state *pb.Vanity, id uint32) *pb.Environment {
	return first(state.Environments, func(e *pb.Environment) bool { return e.Id == id })
}

// Version returns a version that is kept, or nil.
func Version(state *pb.Vanity, number uint64) *pb.Version {
	return first(state.Versions, func(v *pb.Version) bool { return v.Number == number })
}

// File returns the file of a version that is kept, or nil.
func File(state *pb.Vanity, files Files, number uint64) *pb.VanityFile {
	if v := Version(state, number); v != nil {
		return files(v.Digest)
	}
	return nil
}

// Needs reports whether any version has a file.
func Needs(state *pb.Vanity, digest []byte) bool {
	return slices.ContainsFunc(state.Versions, func(v *pb.Version) bool { return bytes.Equal(v.Digest, digest) })
}

func first[T any](list []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i]
	}
	return nil
}

// ETag names what is live in an environment.
func ETag(e *pb.Environment) string { return fmt.Sprintf(`"v%d"`, e.Live) }

func findSite(state *pb.Vanity, host string) (int, bool) {
	return slices.BinarySearchFunc(state.Sites, host, func(s *pb.Site, host string) int { return cmp.Compare(s.Host, host) })
}

// Claimant returns the environment that has released a host and still has its domain, or nil.
func Claimant(state *pb.Vanity, host string) *pb.Environment {
	if i, found := findSite(state, host); found {
		if e := EnvironmentWithID(state, state.Sites[i].Environment); e != nil && strings.HasSuffix(host, "."+e.Domain) {
			return e
		}
	}
	return nil
}

// Cede makes a host that no environment claims stop being a vanity site, and reports whether it was one.
func Cede(state *pb.Vanity, host string) (ceded bool, err error) {
	if e := Claimant(state, host); e != nil {
		return false, fmt.Errorf("%s is a vanity site of the environment %s", host, e.Name)
	}
	i, found := findSite(state, host)
	if found {
		state.Sites = slices.Delete(state.Sites, i, i+1)
	}
	return found, nil
}

// prune drops the versions that are too far back. The environments take turns, so a busy one cannot push out another's.
func prune(state *pb.Vanity) {
	kept, size := map[uint64]bool{}, 0
	keep := func(number uint64, always bool) {
		if v := Version(state, number); v != nil && !kept[number] && (always || size+int(v.Size) <= keptBytes) {
			kept[number], size = true, size+int(v.Size)
		}
	}
	for depth := range keptVersions {
		for _, e := range state.Environments {
			for _, number := range []uint64{e.Live, e.Promotion.GetVersion(), e.Fetched.GetVersion()} {
				keep(number, true)
			}
			if depth < len(e.Trail) {
				keep(e.Trail[depth], depth == 0)
			}
			// So that a rollback can be undone.
			if depth < len(e.History) {
				keep(e.History[depth].Replaced, depth == 0)
			}
		}
	}
	state.Versions = slices.DeleteFunc(state.Versions, func(v *pb.Version) bool { return !kept[v.Number] })
	for _, e := range state.Environments {
		if gone := slices.IndexFunc(e.Trail, func(number uint64) bool { return !kept[number] }); gone >= 0 {
			e.Trail = e.Trail[:gone]
		}
		e.Trail, e.History = e.Trail[:min(len(e.Trail), keptVersions)], e.History[:min(len(e.History), keptEvents)]
	}
}
