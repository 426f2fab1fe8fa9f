package ring

import (
	"maps"
	"slices"
)

// Voter is one vote in a group.
type Voter struct {
	Zone string
	// Up means alive and caught up.
	Up bool
}

// Tolerance is how many more nodes, or else how many more zones, may fail,
// whichever they are, with writes going on. Below zero, writes have stopped.
type Tolerance struct{ Nodes, Zones int }

// Tolerates returns the tolerance of one group.
func Tolerates(voters []Voter) Tolerance {
	spare := -Quorum(len(voters))
	byZone := map[string]int{}
	for _, v := range voters {
		if v.Up {
			spare++
			byZone[v.Zone]++
		}
	}
	if spare < 0 {
		return Tolerance{-1, -1}
	}
	t := Tolerance{Nodes: spare}
	for _, votes := range slices.Backward(slices.Sorted(maps.Values(byZone))) {
		if spare -= votes; spare < 0 {
			break
		}
		t.Zones++
	}
	return t
}
