package enrol

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"

	"hopring/internal/pb"
	"hopring/internal/peer"
)

// survey is what the nodes within reach said in one round.
type survey struct {
	// met are the other nodes that answered, sorted by ID.
	met []*pb.Introduction
	// failed holds why each silent --join address gave no answer.
	failed map[string]error
	// bound is the founding that this node had accepted when the round began.
	bound *pb.Founding
}

func (e *Enroller) survey(ctx context.Context) survey {
	var (
		mu     sync.Mutex
		asking sync.WaitGroup
		met    = map[string]*pb.Introduction{}
		failed = map[string]error{}
		bound  = e.cfg.Dir.Identity().Founding
	)
	for _, address := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(e.cfg.Join, e.introduction().Addresses)))) {
		asking.Go(func() {
			answers, err := e.ask(ctx, address)
			mu.Lock()
			defer mu.Unlock()
			for _, answer := range answers {
				met[answer.Member.Id] = answer
			}
			if len(answers) == 0 && slices.Contains(e.cfg.Join, address) {
				failed[address] = err
			}
		})
	}
	asking.Wait()
	delete(met, e.cfg.Member.Id)

	s := survey{failed: failed, bound: bound}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(met)) {
		s.met = append(s.met, met[id])
		for _, address := range met[id].Addresses {
			e.heard[address] = true
		}
	}
	return s
}

// ask meets every node behind a name.
func (e *Enroller) ask(ctx context.Context, address string) (answers []*pb.Introduction, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips, err := net.DefaultResolver.LookupHost(ctx, host)
	for _, ip := range ips {
		answer, failure := e.meet(ctx, net.JoinHostPort(ip, port), &pb.Meeting{})
		if failure == nil {
			answers = append(answers, answer)
		} else if !errors.Is(err, peer.ErrWrongSecret) {
			err = failure
		}
	}
	return answers, err
}

// silence says which --join addresses did not answer and why, or is nil if all did.
func (s survey) silence() error {
	var reasons []string
	for _, address := range slices.Sorted(maps.Keys(s.failed)) {
		reasons = append(reasons, fmt.Sprintf("%s: %v", address, s.failed[address]))
	}
	if len(reasons) == 0 {
		return nil
	}
	return errors.New("no answer from " + strings.Join(reasons, "; "))
}

// lockedOut refuses when every other node has another secret, and so this one is the odd one out.
func (s survey) lockedOut() error {
	if len(s.met) > 0 || len(s.failed) == 0 {
		return nil
	}
	for _, err := range s.failed {
		if !errors.Is(err, peer.ErrWrongSecret) {
			return nil
		}
	}
	return Refusal(s.silence().Error())
}
