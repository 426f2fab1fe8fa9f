package ring

import (
	"math/rand/v2"
	"slices"
	"testing"

	"hopring/internal/pb"
)

// From any group to any placement, with a node down and copies that take a while,
// no step costs the quorum or a voting copy, and the walk ends where it should.
func TestWalksAreSafeAndEnd(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		draw := func() *pb.Replicas {
			ids := []string{"a", "b", "c", "d", "e", "f"}
			random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
			voters := 1 + random.IntN(3)
			return &pb.Replicas{Voters: slices.Clone(ids[:voters]), Readers: slices.Clone(ids[voters : voters+random.IntN(2)]), Leader: ids[0]}
		}
		have, want := draw(), draw()
		down := ""
		if len(have.Voters) == 3 && !Holds(want, have.Voters[2]) {
			down = have.Voters[2]
		}
		floor, filling := min(len(have.Voters), len(want.Voters)), map[string]int{}
		s := Standing{
			Members:   have,
			Reachable: func(id string) bool { return id != down },
			CaughtUp:  func(id string) bool { return id != down && Holds(have, id) && filling[id] <= 0 },
		}
		for range 40 {
			step := NextStep(s, want)
			if (step.Action == Promote || step.Action == HandOver) && !s.CaughtUp(step.Node) {
				t.Fatalf("seed %d: %v for a node that is behind", seed, step)
			}
			take(have, step)
			if step.Action == AddReader {
				filling[step.Node] = random.IntN(5)
			}
			for id := range filling {
				filling[id]--
			}
			up := slices.DeleteFunc(slices.Clone(have.Voters), func(id string) bool { return !s.CaughtUp(id) })
			if len(up) < Quorum(len(have.Voters)) || len(have.Voters) < floor || !slices.Contains(have.Voters, have.Leader) {
				t.Fatalf("seed %d: %v left %v", seed, step, have)
			}
		}
		slices.Sort(have.Voters)
		slices.Sort(want.Voters)
		if !have.EqualVT(want) {
			t.Fatalf("seed %d: ended at %v, want %v", seed, have, want)
		}
	}
}

func take(r *pb.Replicas, step Step) {
	if step.Action == HandOver {
		r.Leader = step.Node
		return
	}
	it := func(id string) bool { return id == step.Node }
	r.Voters, r.Readers = slices.DeleteFunc(r.Voters, it), slices.DeleteFunc(r.Readers, it)
	switch step.Action {
	case AddReader, Demote:
		r.Readers = append(r.Readers, step.Node)
	case Promote:
		r.Voters = append(r.Voters, step.Node)
	}
}
