package clicks

import (
	"bytes"
	"slices"
	"strconv"
	"testing"
)

// FuzzCounts holds that any bytes can be read as counts, that sums keep every click, and that a click's traits come back.
func FuzzCounts(f *testing.F) {
	few := referred("a.example", "b.example", Other).Counts
	var full []string
	for i := range Referrer.kept() + 2 {
		full = append(full, strconv.Itoa(i))
	}
	f.Add(few, AppendCounts(nil, []Count{NewCount(Variant, "a", 1<<40), NewCount(Referrer, "a.example", 300)}))
	f.Add(referred(full...).Counts, few)
	f.Fuzz(func(t *testing.T, a, b []byte) {
		Without(MergeCounts(a, b), b)

		stored := func(encoded []byte) []byte { return AppendCounts(nil, slices.Collect(Counts(encoded))) }
		total := func(encoded []byte) (clicks uint64) {
			for c := range Counts(encoded) {
				clicks += c.Clicks
			}
			return clicks
		}
		sum := MergeCounts(stored(a), stored(b))
		if total(sum) != total(a)+total(b) || !bytes.Equal(sum, stored(sum)) || !bytes.Equal(sum, MergeCounts(stored(b), stored(a))) {
			t.Errorf("%d and %d clicks add up to %d, in %q", total(a), total(b), total(sum), sum)
		}
		var values [Variant + 1]int
		for c := range Counts(sum) {
			if values[c.Dimension()]++; values[c.Dimension()] > c.Dimension().kept()+1 {
				t.Fatalf("dimension %d has too many values", c.Dimension())
			}
		}

		_, agent, referrer, variant := Traits(appendTraits(nil, &Click{Agent: a, Referrer: b, Variant: "v"})).Unpack()
		if agent != string(a[:min(len(a), maxAgent)]) || referrer != string(b[:min(len(b), maxReferrer)]) || variant != "v" {
			t.Errorf("the traits came back as %q, %q and %q", agent, referrer, variant)
		}
	})
}
