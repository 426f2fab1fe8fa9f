package clicks

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"hopring/internal/pb"
)

func TestVisitorsAreWithinThreePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, maxListed, maxListed + 1, 10_000, 41_000, 100_000, 3_000_000} {
		hashes, sum := make([]uint32, n), &pb.Day{}
		for i := range hashes {
			hashes[i] = random.Uint32()
		}
		// Each comes twice, in days of both kinds.
		for _, size := range []int{1500, 30_000} {
			for part := range slices.Chunk(hashes, size) {
				day := &pb.Day{Clicks: uint64(len(part))}
				AddVisitors(day, part)
				Merge(sum, day)
			}
		}
		if got := Visitors(sum); math.Abs(float64(got)/float64(n)-1) > 0.03 || n <= maxListed && got != uint64(n) || sum.SizeVT() > sketchSize+20 {
			t.Errorf("%d visitors are taken for %d, in %d bytes", n, got, sum.SizeVT())
		}
	}
}

func referred(names ...string) *pb.Day {
	var counts []Count
	for _, name := range names {
		counts = append(counts, NewCount(Referrer, name, 1), NewCount(Device, "mobile", 1))
	}
	return &pb.Day{Clicks: uint64(len(names)), Counts: AppendCounts(nil, counts)}
}

func TestCountsAreExactWhileThereIsRoom(t *testing.T) {
	random, sum, want := rand.New(rand.NewPCG(3, 4)), &pb.Day{Clicks: 7}, map[string]uint64{Unknown: 7}
	for range 300 {
		names := make([]string, random.IntN(50))
		for i := range names {
			names[i] = fmt.Sprint("host", random.IntN(Referrer.kept()))
			want[names[i]]++
		}
		Merge(sum, referred(names...))
	}
	if got := Breakdown(sum, Referrer); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestALateValueStillReachesTheTop(t *testing.T) {
	sum := &pb.Day{}
	for i := range 5000 {
		Merge(sum, referred(slices.Repeat([]string{fmt.Sprint("early", i)}, 3)...))
	}
	for i := range 1000 {
		Merge(sum, referred("late", fmt.Sprint("noise", i)))
	}
	got, total := Breakdown(sum, Referrer), uint64(0)
	for _, n := range got {
		total += n
	}
	if len(got) != Referrer.kept()+1 || total != sum.Clicks || got["late"] < 990 || got["late"] > 1000 || Breakdown(sum, Device)["mobile"] != total {
		t.Errorf("%d values with %d of %d clicks, and late has %d", len(got), total, sum.Clicks, got["late"])
	}
}

func TestAFullBufferDropsDetailBeforeClicks(t *testing.T) {
	b, sent := NewBuffer(), maxWaiting+5
	for range sent {
		b.Add(&Click{Link: &Link{Key: "\x00a"}, Agent: make([]byte, 4000), Referrer: []byte("r"), Variant: "v"})
	}
	var whole, bare uint64
	b.Drain(func(_ *Event, traits Traits) {
		if len(traits) == 0 {
			bare++
		} else if _, agent, referrer, variant := traits.Unpack(); len(agent) == maxAgent && referrer == "r" && variant == "v" {
			whole++
		}
	})
	if whole+bare != maxWaiting || whole*maxAgent > maxText || whole == 0 || b.Bare.Load() != bare || b.Dropped.Load() != 5 {
		t.Errorf("%d whole, %d bare, %d dropped", whole, bare, b.Dropped.Load())
	}
}
