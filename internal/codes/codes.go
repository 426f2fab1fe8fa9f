// Package codes hands out generated codes from ID ranges that the control group leases to this node.
//
// Invariant: a range lives only in memory, so no ID is used twice, whatever crashes.
package codes

import (
	"bytes"
	"sync"

	"hopring/internal/link"
	"hopring/ring"
)

const (
	// RangeSize is how many IDs are leased at once.
	RangeSize = 1 << 20
	// poolSize bounds the codes that wait for a request in their slot.
	poolSize = 32
)

// Source draws codes.
type Source struct {
	lease   func() (first uint64, err error)
	workers sync.WaitGroup

	mu          sync.Mutex
	key         []byte
	permutation *link.Permutation
	// The IDs from next to end are unused, and so is the range at spare, if there is one.
	next, end uint64
	spare     *uint64
	leasing   *attempt
	// pools holds, by domain, the codes that were drawn in search of another slot.
	pools map[string]*[ring.Slots][]string
}

type attempt struct {
	done chan struct{}
	err  error
}

// New returns a source that gets a range of RangeSize from each call of lease.
func New(lease func() (uint64, error)) *Source { return &Source{lease: lease} }

// Close waits for a lease that is under way.
func (s *Source) Close() { s.workers.Wait() }

// Prepare asks for the next range if it will be needed soon, so that no request waits for it.
func (s *Source) Prepare() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prepare()
}

func (s *Source) prepare() {
	if s.leasing != nil || s.spare != nil || s.end-s.next > RangeSize/2 {
		return
	}
	a := &attempt{done: make(chan struct{})}
	s.leasing = a
	s.workers.Go(func() {
		first, err := s.lease()
		s.mu.Lock()
		defer s.mu.Unlock()
		if a.err, s.leasing = err, nil; err == nil {
			s.spare = &first
		}
		close(a.done)
	})
}

// Draw returns a new code under a permutation key. If claim is not nil, the code is in the claim's slot.
func (s *Source) Draw(key []byte, domain string, claim []byte) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var linkKey []byte
	for {
		if err := s.refill(key); err != nil {
			return "", err
		}
		pools := s.poolsOf(domain)
		if pool := &pools[ring.SlotOf(claim)]; claim != nil && len(*pool) > 0 {
			code := (*pool)[len(*pool)-1]
			*pool = (*pool)[:len(*pool)-1]
			return code, nil
		}
		code := s.permutation.Code(s.next)
		if s.next++; claim == nil {
			return code, nil
		}
		linkKey = link.AppendKey(linkKey[:0], domain, []byte(code))
		keep(&pools[ring.SlotOf(linkKey)], code)
	}
}

// Return takes back a code that is known not to have been used, so that repeating a request costs no IDs.
func (s *Source) Return(domain, code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	keep(&s.poolsOf(domain)[ring.SlotOf(link.Key(domain, code))], code)
}

func keep(pool *[]string, code string) {
	if len(*pool) < poolSize {
		*pool = append(*pool, code)
	}
}

func (s *Source) poolsOf(domain string) *[ring.Slots][]string {
	if s.pools[domain] == nil {
		s.pools[domain] = new([ring.Slots][]string)
	}
	return s.pools[domain]
}

// refill makes sure of an unused ID and of the permutation. It may release the lock for a while.
func (s *Source) refill(key []byte) (err error) {
	for s.prepare(); s.next == s.end; s.prepare() {
		if s.spare != nil {
			s.next, s.end, s.spare = *s.spare, *s.spare+RangeSize, nil
			break
		}
		a := s.leasing
		s.mu.Unlock()
		<-a.done
		s.mu.Lock()
		if a.err != nil {
			return a.err
		}
	}
	if !bytes.Equal(key, s.key) {
		if s.permutation, err = link.NewPermutation(key); err == nil {
			s.key, s.pools = key, map[string]*[ring.Slots][]string{}
		}
	}
	return err
}
