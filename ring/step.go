package ring

import (
	"slices"

	"hopring/internal/pb"
)

// Action is one kind of change to a group.
type Action int

// The changes that take a group to its placement.
const (
	Stay Action = iota
	AddReader
	Promote
	Demote
	Remove
	HandOver
)

func (a Action) String() string {
	return [...]string{"stay", "add a replica", "give a vote", "take a vote", "remove a replica", "hand over leadership"}[a]
}

// Step is one change, which is safe whether or not any other follows.
type Step struct {
	Action Action
	Node   string
}

// Standing is a group as its leader sees it.
type Standing struct {
	// Members.Leader is the leader itself.
	Members *pb.Replicas
	// Reachable and CaughtUp are both true of the leader.
	Reachable, CaughtUp func(id string) bool
}

// NextStep returns what a leader should do next to bring its group to want.
func NextStep(s Standing, want *pb.Replicas) Step {
	have := s.Members
	filling := false
	for _, id := range Holders(want) {
		switch {
		case !s.Reachable(id):
		case !Holds(have, id):
			return Step{AddReader, id}
		case !s.CaughtUp(id):
			filling = true
		case slices.Contains(want.Voters, id) && !slices.Contains(have.Voters, id):
			return Step{Promote, id}
		}
	}
	// Old replicas go on serving until the new ones can.
	if !filling {
		if step := shrink(s, want); step.Action != Stay {
			return step
		}
	}
	if want.Leader != have.Leader && slices.Contains(have.Voters, want.Leader) && s.CaughtUp(want.Leader) {
		return Step{HandOver, want.Leader}
	}
	return Step{}
}

// shrink takes away one vote or replica that the placement has no use for.
func shrink(s Standing, want *pb.Replicas) Step {
	have := s.Members
	for _, id := range have.Readers {
		if !Holds(want, id) {
			return Step{Remove, id}
		}
	}
	if len(have.Voters) <= len(want.Voters) {
		return Step{}
	}
	surplus := slices.DeleteFunc(slices.Clone(have.Voters), func(id string) bool { return slices.Contains(want.Voters, id) })
	slices.SortStableFunc(surplus, func(a, b string) int {
		if order := trueFirst(!s.CaughtUp(a), !s.CaughtUp(b)); order != 0 {
			return order
		}
		return trueFirst(a != have.Leader, b != have.Leader)
	})
	id := surplus[0]
	staying := slices.DeleteFunc(slices.Clone(have.Voters), func(v string) bool { return v == id || !s.CaughtUp(v) })
	switch {
	case len(staying) < Quorum(len(have.Voters)-1):
		return Step{}
	case id == have.Leader && slices.Contains(staying, want.Leader):
		return Step{HandOver, want.Leader}
	case id == have.Leader:
		return Step{HandOver, staying[0]}
	case Holds(want, id):
		return Step{Demote, id}
	}
	return Step{Remove, id}
}
