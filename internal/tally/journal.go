package tally

import (
	"cmp"
	"strings"

	"github.com/cespare/xxhash/v2"

	"hopring/internal/clicks"
	"hopring/internal/visitor"
)

// A journal is summed when it has this many clicks, links, or bytes of different traits.
const maxEntries, maxChains, maxTraits = 2 << 20, 200_000, 8 << 20

// journal holds clicks in twelve bytes each until they are summed. Summing each click
// as it came would touch several cache lines of its link, and cost more than the rest of its work.
type journal struct {
	round   uint32
	entries []entry
	chains  []chain
	kinds   []kind
	kindOf  map[string]int32
	// traits is about how much memory the kinds take.
	traits int
}

type entry struct {
	chain, kind int32
	visitor     uint32
}

// chain is one link's clicks on one day. It has a copy of what names the link, made while that is in the processor's cache.
type chain struct {
	day, nonce uint32
	// text is the key, of keySize, and then the code.
	text    []byte
	keySize int
	owner   string
}

func (c *chain) key() []byte  { return c.text[:c.keySize] }
func (c *chain) code() string { return string(c.text[c.keySize:]) }

// kind is what the clicks with the same traits have in common.
type kind struct {
	visitor.Agent
	referrer, country, variant string
	agentHash                  uint64
	// counts is empty if the traits were dropped.
	counts []clicks.Count
	// seen is scratch for summing a chain.
	seen uint64
}

func newJournal() *journal { return &journal{kindOf: map[string]int32{}} }

func (j *journal) full() bool {
	return len(j.entries) >= maxEntries || len(j.chains) >= maxChains || j.traits >= maxTraits
}

// chain may start a second one for a link and day, around midnight. They are merged when they are sent.
func (j *journal) chain(e *clicks.Event) int32 {
	l, day := e.Link, clicks.DayOf(e.At)
	if l.Place.Round != j.round || l.Place.Day != day {
		l.Place = clicks.Place{Round: j.round, Day: day, Index: int32(len(j.chains))}
		j.chains = append(j.chains, chain{day, l.Nonce, append(append(make([]byte, 0, len(l.Key)+len(l.Code)), l.Key...), l.Code...), len(l.Key), l.Owner})
	}
	return l.Place.Index
}

func (j *journal) kind(traits clicks.Traits) int32 {
	i, known := j.kindOf[string(traits)]
	if !known {
		i = int32(len(j.kinds))
		j.kindOf[string(traits)], j.kinds, j.traits = i, append(j.kinds, classify(traits)), j.traits+len(traits)+512
	}
	return i
}

func classify(traits clicks.Traits) (k kind) {
	if len(traits) == 0 {
		return k
	}
	looksAhead, agent, referrer, variant := traits.Unpack()
	k = kind{Agent: visitor.ReadAgent(agent), referrer: clicks.Direct, variant: variant, agentHash: xxhash.Sum64String(agent)}
	if looksAhead {
		k.Device = visitor.Bot
	}
	if referrer != "" {
		k.referrer = cmp.Or(strings.Clone(visitor.Referrer(referrer)), clicks.Other)
	}
	if country := traits.Country(); country[0] != 0 {
		k.country = string(country)
	}
	for d, value := range [...]string{
		clicks.Referrer: k.referrer, clicks.Country: k.country, clicks.Device: k.Device, clicks.Browser: k.Browser, clicks.System: k.System, clicks.Variant: k.variant,
	} {
		if value != "" {
			k.counts = append(k.counts, clicks.NewCount(clicks.Dimension(d), value, 0))
		}
	}
	return k
}

// reset empties the journal.
func (j *journal) reset() {
	j.round++
	// Starting small again would cost a busy node more than the memory costs a quiet one, which does let go of it.
	if len(j.entries) < cap(j.entries)/16 {
		*j = journal{round: j.round, kindOf: map[string]int32{}}
		return
	}
	clear(j.chains)
	clear(j.kinds)
	clear(j.kindOf)
	j.entries, j.chains, j.kinds, j.traits = j.entries[:0], j.chains[:0], j.kinds[:0], 0
}
