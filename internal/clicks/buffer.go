package clicks

import (
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// Past maxText, waiting clicks lose their detail, and past maxWaiting they are dropped.
	maxText    = 16 << 20
	maxWaiting = 1 << 19
	// These are as much of each header as is kept. A referrer is needed only as far as its host.
	maxAgent, maxReferrer = 512, 300
)

// Click is one visit. A buffer copies its slices.
type Click struct {
	Link *Link
	// At is in Unix milliseconds.
	At      int64
	Address netip.Addr
	// Country is zero unless a proxy has named it.
	Country [2]byte
	// LooksAhead means that the request says that nobody is following the link yet.
	LooksAhead      bool
	Agent, Referrer []byte
	Variant         string
}

// Traits is all that a click says of its visitor but the address, in one piece, so that one lookup finds the clicks
// that are alike. It is empty if it had to be dropped.
type Traits []byte

const traitsHead = 7

func appendTraits(dst []byte, c *Click) []byte {
	agent, referrer := c.Agent[:min(len(c.Agent), maxAgent)], c.Referrer[:min(len(c.Referrer), maxReferrer)]
	var ahead byte
	if c.LooksAhead {
		ahead = 1
	}
	dst = append(dst, c.Country[0], c.Country[1], ahead, byte(len(agent)>>8), byte(len(agent)), byte(len(referrer)>>8), byte(len(referrer)))
	return append(append(append(dst, agent...), referrer...), c.Variant...)
}

// Country returns the two bytes of the country, which may be written to.
func (t Traits) Country() []byte { return t[:2] }

// Unpack returns the rest.
func (t Traits) Unpack() (looksAhead bool, agent, referrer, variant string) {
	agentEnd := traitsHead + int(t[3])<<8 + int(t[4])
	referrerEnd := agentEnd + int(t[5])<<8 + int(t[6])
	return t[2] == 1, string(t[traitsHead:agentEnd]), string(t[agentEnd:referrerEnd]), string(t[referrerEnd:])
}

// Event is a click that has been taken.
type Event struct {
	Link    *Link
	At      int64
	Address netip.Addr
	// end is where its traits end in the text.
	end int
}

type page struct {
	events []Event
	text   []byte
}

// Buffer holds clicks between the redirect path and the worker that reads them.
type Buffer struct {
	// Wake yields when clicks have begun to wait.
	Wake chan struct{}
	// Dropped counts the clicks that were lost, and Bare those that lost only their detail.
	Dropped, Bare atomic.Uint64

	mu            sync.Mutex
	filling, idle page
	// fetched only keeps the compiler from dropping some reads.
	fetched uint32
}

// NewBuffer returns an empty buffer.
func NewBuffer() *Buffer { return &Buffer{Wake: make(chan struct{}, 1)} }

// Add takes one click.
func (b *Buffer) Add(c *Click) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := &b.filling
	switch {
	case len(p.events) == maxWaiting:
		b.Dropped.Add(1)
		return
	case len(p.text) < maxText:
		p.text = appendTraits(p.text, c)
	default:
		b.Bare.Add(1)
	}
	if p.events = append(p.events, Event{c.Link, c.At, c.Address, len(p.text)}); len(p.events) == 1 {
		select {
		case b.Wake <- struct{}{}:
		default:
		}
	}
}

// Drain hands over the clicks so far, each valid during its call. Only one goroutine at a time may call it.
func (b *Buffer) Drain(take func(*Event, Traits)) {
	b.mu.Lock()
	p := b.filling
	b.filling = b.idle
	b.mu.Unlock()
	start := 0
	for events := range slices.Chunk(p.events, 64) {
		// The links have left the processor's cache by now. Read in a tight loop, they are fetched side by side.
		for i := range events {
			l := events[i].Link
			b.fetched += l.Place.Day + uint32(l.Key[0])
		}
		for i := range events {
			take(&events[i], p.text[start:events[i].end])
			start = events[i].end
		}
	}
	clear(p.events)
	b.idle = page{p.events[:0], p.text[:0]}
}
