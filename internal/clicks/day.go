package clicks

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"

	"hopring/internal/pb"
)

// A day lists its visitors while they are few, and is then exact. After that it keeps a HyperLogLog sketch, whose
// standard error is 0.8%. The sketch is not a library's, because replicas must store the same bytes for the same clicks.
const (
	maxListed  = 2048
	sketchBits = 14
	sketchSize = 1 << sketchBits
)

// Merge adds a day's clicks to a sum. It keeps nothing of from.
func Merge(sum, from *pb.Day) {
	sum.Counts = MergeCounts(sum.Counts, from.Counts)
	mergeTotals(sum, from)
}

// Sum adds up many days for reading. It cuts each dimension to its top only once, which is quicker and loses less.
func Sum(days iter.Seq[*pb.Day]) *pb.Day {
	sum, pile := &pb.Day{}, &Pile{}
	for d := range days {
		mergeTotals(sum, d)
		pile.Add(d.Counts)
	}
	sum.Counts = AppendCounts(nil, pile.counts)
	return sum
}

func mergeTotals(sum, from *pb.Day) {
	sum.Clicks, sum.Bots = sum.Clicks+from.Clicks, sum.Bots+from.Bots
	if len(from.Sketch) == sketchSize {
		startSketch(sum)
		// Eight at a time. A rank is below 128, so the top bit of each difference says which is larger.
		const tops = 0x8080808080808080
		for i := 0; i < sketchSize; i += 8 {
			a, b := binary.LittleEndian.Uint64(sum.Sketch[i:]), binary.LittleEndian.Uint64(from.Sketch[i:])
			keep := ((a | tops) - b) & tops >> 7 * 0xff
			binary.LittleEndian.PutUint64(sum.Sketch[i:], a&keep|b&^keep)
		}
	}
	AddVisitors(sum, from.Visitors)
}

// AddVisitors adds visitors, by their hashes, to a sum.
func AddVisitors(sum *pb.Day, hashes []uint32) {
	if len(sum.Sketch) != sketchSize && len(hashes) <= 4*maxListed {
		sum.Visitors = append(sum.Visitors, hashes...)
		slices.Sort(sum.Visitors)
		if sum.Visitors = slices.Compact(sum.Visitors); len(sum.Visitors) > maxListed {
			startSketch(sum)
		}
		return
	}
	if len(sum.Sketch) != sketchSize {
		// Many clicks may still be few visitors.
		for part := range slices.Chunk(hashes, maxListed) {
			AddVisitors(sum, part)
		}
		return
	}
	for _, hash := range hashes {
		register := &sum.Sketch[hash>>(32-sketchBits)]
		*register = max(*register, uint8(bits.LeadingZeros32(hash<<sketchBits|1<<(sketchBits-1))+1))
	}
}

func startSketch(sum *pb.Day) {
	if listed := sum.Visitors; len(sum.Sketch) != sketchSize {
		sum.Visitors, sum.Sketch = nil, make([]byte, sketchSize)
		AddVisitors(sum, listed)
	}
}

// Visitors estimates how many different visitors a sum has had, by Ertl's method, which needs no table of corrections.
func Visitors(sum *pb.Day) uint64 {
	if len(sum.GetSketch()) != sketchSize {
		return uint64(len(sum.GetVisitors()))
	}
	var ranks [256]int
	for _, rank := range sum.Sketch {
		ranks[rank]++
	}
	weight := 0.0
	for rank := 32 - sketchBits + 1; rank > 0; rank-- {
		weight = (weight + float64(ranks[rank])) / 2
	}
	// The empty registers weigh as a series that stands for the ranks below the first.
	empty := float64(ranks[0]) / sketchSize
	weight += sketchSize * empty
	for factor := 1.0; factor < 1<<20; factor *= 2 {
		empty *= empty
		weight += sketchSize * empty * factor
	}
	return min(uint64(sketchSize*sketchSize/(2*math.Ln2)/weight+0.5), sum.Clicks)
}

// Strip drops all of a day but its totals.
func Strip(d *pb.Day) { d.Counts, d.Visitors, d.Sketch = nil, nil, nil }

// Breakdown returns a sum's clicks by the values of one dimension. Those with none are Unknown, except among variants.
func Breakdown(sum *pb.Day, d Dimension) map[string]uint64 {
	values, rest := map[string]uint64{}, sum.GetClicks()
	for c := range Counts(sum.GetCounts()) {
		if c.Dimension() == d {
			values[c.Value()], rest = c.Clicks, rest-min(rest, c.Clicks)
		}
	}
	if rest > 0 && d != Variant {
		values[Unknown] += rest
	}
	return values
}

// IsSplit reports whether any of a day's clicks had a variant.
func IsSplit(d *pb.Day) bool {
	for c := range Counts(d.Counts) {
		if c.Dimension() == Variant {
			return true
		}
	}
	return false
}
