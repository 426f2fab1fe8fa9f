package clicks

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
)

// Dimension is one way in which clicks are told apart. The numbers are stored.
type Dimension byte

// The dimensions.
const (
	Referrer Dimension = iota + 1
	Country
	Device
	Browser
	System
	Variant
)

// Names that stand for no one value.
const (
	Other   = "other"
	Direct  = "direct"
	Unknown = "unknown"
)

// kept is how many values of a dimension a sum names, besides Other. There is room for every country.
func (d Dimension) kept() int {
	if d == Referrer {
		return 100
	}
	return 250
}

// Count is the clicks with one value of one dimension.
type Count struct {
	// Name is the dimension and then the value.
	Name   []byte
	Clicks uint64
	// credit is how many more it may have had while it was part of Other. It only ranks, so that a value that is
	// common in the end gets its place however late it came. On Other it is the credit that a newcomer starts with.
	credit uint64
}

// NewCount returns the count of a value.
func NewCount(d Dimension, value string, clicks uint64) Count {
	return Count{Name: append([]byte{byte(d)}, value...), Clicks: clicks}
}

// Dimension returns what c is a value of.
func (c Count) Dimension() Dimension { return Dimension(c.Name[0]) }

// Value returns the value's name.
func (c Count) Value() string { return string(c.Name[1:]) }

func (c Count) isOther() bool { return string(c.Name[1:]) == Other }

func byName(a, b Count) int { return bytes.Compare(a.Name, b.Name) }

// Counts yields what AppendCounts wrote, in order.
func Counts(encoded []byte) iter.Seq[Count] {
	return func(yield func(Count) bool) {
		next := func() uint64 {
			value, n := binary.Uvarint(encoded)
			if n <= 0 {
				n = len(encoded)
			}
			encoded = encoded[n:]
			return value
		}
		for len(encoded) > 0 {
			c := Count{Clicks: next(), credit: next()}
			size := next()
			if size == 0 || size > uint64(len(encoded)) || Dimension(encoded[0]) > Variant {
				return
			}
			if c.Name, encoded = encoded[:size], encoded[size:]; !yield(c) {
				return
			}
		}
	}
}

// AppendCounts appends counts in the stored form: summed by name, in order, and only the top of each dimension. It reorders them.
func AppendCounts(dst []byte, counts []Count) []byte {
	slices.SortFunc(counts, byName)
	summed := counts[:0]
	for _, c := range counts {
		if n := len(summed); n > 0 && bytes.Equal(summed[n-1].Name, c.Name) {
			summed[n-1].Clicks += c.Clicks
			summed[n-1].credit += c.credit
		} else {
			summed = append(summed, c)
		}
	}
	return appendSorted(dst, summed)
}

func appendSorted(dst []byte, summed []Count) []byte {
	for len(summed) > 0 {
		n := 1
		for n < len(summed) && summed[n].Dimension() == summed[0].Dimension() {
			n++
		}
		for _, c := range top(summed[:n]) {
			dst = binary.AppendUvarint(binary.AppendUvarint(dst, c.Clicks), c.credit)
			dst = append(binary.AppendUvarint(dst, uint64(len(c.Name))), c.Name...)
		}
		summed = summed[n:]
	}
	return dst
}

// top moves the lowest values of one dimension into Other, if there are too many.
func top(counts []Count) []Count {
	kept := counts[0].Dimension().kept()
	if len(counts) <= kept {
		return counts
	}
	other := NewCount(counts[0].Dimension(), Other, 0)
	if i := slices.IndexFunc(counts, Count.isOther); i >= 0 {
		if other = counts[i]; len(counts) == kept+1 {
			return counts
		}
		counts = slices.Delete(counts, i, i+1)
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Clicks+b.credit, a.Clicks+a.credit), byName(a, b)) })
	for _, c := range counts[kept:] {
		other.Clicks, other.credit = other.Clicks+c.Clicks, max(other.credit, c.Clicks+c.credit)
	}
	counts = append(counts[:kept], other)
	slices.SortFunc(counts, byName)
	return counts
}

// MergeCounts adds two stored lists. A value that one of them lacks gets that one's credit for newcomers.
func MergeCounts(a, b []byte) []byte {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b)
	}
	var room [3][12]Count
	sides := [2][]Count{room[0][:0], room[1][:0]}
	var floors [2][Variant + 1]uint64
	for i, encoded := range [2][]byte{a, b} {
		for c := range Counts(encoded) {
			if sides[i] = append(sides[i], c); c.isOther() {
				floors[i][c.Dimension()] = c.credit
			}
		}
	}
	merged := room[2][:0]
	for len(sides[0])+len(sides[1]) > 0 {
		order := len(sides[1]) - len(sides[0])
		if len(sides[0]) > 0 && len(sides[1]) > 0 {
			order = byName(sides[0][0], sides[1][0])
		}
		from := min(max(order, 0), 1)
		c := sides[from][0]
		if sides[from] = sides[from][1:]; order == 0 {
			c.Clicks, c.credit, sides[1] = c.Clicks+sides[1][0].Clicks, c.credit+sides[1][0].credit, sides[1][1:]
		} else {
			c.credit += floors[1-from][c.Dimension()]
		}
		merged = append(merged, c)
	}
	return appendSorted(make([]byte, 0, max(len(a), len(b))+16), merged)
}

// Pile gathers the counts of many days, to be added to a stored list in one go.
type Pile struct {
	places map[string]int
	counts []Count
}

// Add takes in a stored list, which it may keep.
func (p *Pile) Add(encoded []byte) {
	next := 0
	for c := range Counts(encoded) {
		// Most lists have the names of the one before, and then no lookup is needed.
		known := next < len(p.counts) && bytes.Equal(p.counts[next].Name, c.Name)
		if !known {
			next, known = p.places[string(c.Name)]
		}
		if !known {
			if next = len(p.counts); p.places == nil {
				p.places = map[string]int{}
			}
			p.places[string(c.Name)], p.counts = next, append(p.counts, Count{Name: c.Name})
		}
		p.counts[next].Clicks += c.Clicks
		next++
	}
}

// Encode returns the pile in the stored form, less its variants, which mean nothing across links. It uses the pile up.
func (p *Pile) Encode() []byte {
	return AppendCounts(nil, slices.DeleteFunc(p.counts, func(c Count) bool { return c.Dimension() == Variant }))
}

// Without returns a stored list less one that is part of it. What it has under no name of its own comes out of Other.
func Without(encoded, part []byte) []byte {
	counts := slices.Collect(Counts(encoded))
	for c := range Counts(part) {
		for _, name := range []Count{c, NewCount(c.Dimension(), Other, 0)} {
			if i, found := slices.BinarySearchFunc(counts, name, byName); found {
				taken := min(counts[i].Clicks, c.Clicks)
				counts[i].Clicks, c.Clicks = counts[i].Clicks-taken, c.Clicks-taken
			}
		}
	}
	return AppendCounts(nil, slices.DeleteFunc(counts, func(c Count) bool { return c.Clicks == 0 }))
}
