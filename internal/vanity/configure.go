package vanity

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"hopring/internal/pb"
)

const defaultPoll = time.Minute

// configure makes an environment, or changes one.
func (s *step) configure(c *pb.Configure) error {
	if s.env == nil {
		switch {
		case c.Domain == nil || c.Target == nil:
			return fmt.Errorf("there is no environment %s, and a new one needs a domain and a target", s.command.Environment)
		case len(s.state.Environments) == MaxEnvironments:
			return fmt.Errorf("the cluster has reached its limit of %d environments", MaxEnvironments)
		}
		s.state.LastEnvironment++
		s.env = &pb.Environment{Id: s.state.LastEnvironment, Name: s.command.Environment}
		s.state.Environments = append(s.state.Environments, s.env)
	}
	e, before := s.env, s.env.CloneVT()
	e.Domain, e.Target = cmp.Or(c.GetDomain(), e.Domain), cmp.Or(c.GetTarget(), e.Target)
	if c.SetNoCode {
		e.NoCode = c.NoCode
	}
	if other := first(s.state.Environments, func(o *pb.Environment) bool { return o != e && o.Domain == e.Domain }); other != nil {
		return fmt.Errorf("domain: the environment %s has %s already; give each its own, such as %s.%[2]s", other.Name, e.Domain, e.Name)
	}
	if err := cmp.Or(s.configureSource(c), s.claim(e.Live)); err != nil {
		return err
	}
	for _, slot := range []**pb.Pending{&e.Promotion, &e.Fetched} {
		if *slot == nil {
			continue
		}
		if err := s.agrees(*slot); err != nil {
			s.cancel(e, slot, "because "+err.Error())
		}
	}
	if !e.EqualVT(before) {
		s.record(e, &pb.VanityEvent{Action: "configured", User: s.command.User, Note: summarize(e)})
	}
	return nil
}

func (s *step) configureSource(c *pb.Configure) error {
	e := s.env
	if c.Source != nil && *c.Source != e.Source.GetUrl() {
		s.cancel(e, &e.Fetched, "by a change of source")
		old := cmp.Or(e.Source, &pb.Source{Poll: defaultPoll.Milliseconds()})
		if e.Source = nil; *c.Source != "" {
			e.Source = &pb.Source{Url: *c.Source, Poll: old.Poll, Delay: old.Delay}
		}
	}
	if e.Source == nil {
		if c.Poll != nil || c.GetDelay() >= 0 && c.Delay != nil {
			return errors.New("poll and delay are for a source; give one too")
		}
		return nil
	}
	e.Source.Poll = cmp.Or(c.GetPoll(), e.Source.Poll)
	if old := e.Source.Delay; c.Delay != nil && (old == nil || *old != *c.Delay) {
		if e.Source.Delay = c.Delay; *c.Delay < 0 {
			e.Source.Delay = nil
		}
		if e.Fetched != nil {
			s.scheduleFetched()
		}
	}
	return nil
}

// summarize leaves out the source's address, which may have a secret in it.
func summarize(e *pb.Environment) string {
	text := e.Domain + " → " + e.Target
	if len(e.NoCode) > 0 {
		text += ", no code for " + strings.Join(e.NoCode, ", ")
	}
	if e.Source != nil {
		text += ", with a source"
	}
	return text
}
