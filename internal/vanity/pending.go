package vanity

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hopring/internal/pb"
)

func (s *step) cancel(e *pb.Environment, slot **pb.Pending, why string) {
	p := *slot
	if *slot = nil; p == nil {
		return
	}
	what := fmt.Sprintf("The promotion of version %d from %s to %s", p.Version, p.From, e.Name)
	if p.From == "" {
		what = fmt.Sprintf("The release of version %d from the source of %s", p.Version, e.Name)
	}
	s.outcome.Cancelled = append(s.outcome.Cancelled, what+" was cancelled "+why+".")
	s.record(e, &pb.VanityEvent{Action: "cancelled", Version: p.Version, User: s.command.User, Note: why})
}

// cancelAll goes with each release that a person makes, which nothing older may overwrite later.
func (s *step) cancelAll(why string) {
	s.cancel(s.env, &s.env.Promotion, why)
	s.cancel(s.env, &s.env.Fetched, why)
}

func (s *step) promote(p *pb.Promote) error {
	from := Environment(s.state, p.From)
	switch {
	case from == nil:
		return fmt.Errorf("from: %w", ErrNoEnvironment)
	case from == s.env:
		return errors.New("a promotion goes from one environment to another")
	case from.Live == 0:
		return fmt.Errorf("nothing is live in %s yet", from.Name)
	case p.Version != 0 && p.Version != from.Live:
		return fmt.Errorf("%s has gone from version %d to %d meanwhile; look at the difference again", from.Name, p.Version, from.Live)
	}
	pending := &pb.Pending{Version: from.Live, Due: p.Due, User: s.command.User, From: from.Name, NoCode: from.NoCode, Since: s.command.At}
	if err := s.agrees(pending); err != nil {
		return err
	}
	note := strings.TrimSuffix("from "+from.Name+": "+s.command.Note, ": ")
	if p.Due == 0 || pending.Version == s.env.Live {
		s.cancelAll("by a promotion")
		return s.release(&pb.VanityEvent{Action: "promoted", Version: pending.Version, User: pending.User, Note: note})
	}
	s.cancel(s.env, &s.env.Promotion, "by a later promotion")
	s.env.Promotion, s.outcome.After, s.outcome.Due = pending, pending.Version, pending.Due
	s.record(s.env, &pb.VanityEvent{Action: "scheduled", Version: pending.Version, User: pending.User, Note: note, Due: pending.Due})
	return nil
}

// agrees says why a version would not answer here as it did where it was tried.
func (s *step) agrees(p *pb.Pending) error {
	f := File(s.state, s.Files, p.Version)
	differing := slices.DeleteFunc(slices.Clone(f.Subdomains), func(subdomain string) bool {
		return p.From == "" || slices.Contains(p.NoCode, subdomain) == slices.Contains(s.env.NoCode, subdomain)
	})
	if len(differing) > 0 {
		return fmt.Errorf("%s and %s disagree on whether %s needs a code, so what was tried in one would answer differently in the other; an admin can give them the same --no-code",
			p.From, s.env.Name, strings.Join(differing, ", "))
	}
	return s.fits(f)
}

// Due reports whether a version that waits should be live by now.
func Due(p *pb.Pending, now int64) bool { return p.GetDue() != 0 && p.Due <= now }

// tick releases what is due, in order. What no longer fits is cancelled, or it would be tried for ever.
func (s *step) tick() {
	slots := []**pb.Pending{&s.env.Promotion, &s.env.Fetched}
	slices.SortStableFunc(slots, func(a, b **pb.Pending) int { return cmp.Compare((*a).GetDue(), (*b).GetDue()) })
	for _, slot := range slots {
		p := *slot
		if !Due(p, s.command.At) {
			continue
		}
		event := &pb.VanityEvent{Action: "promoted", Version: p.Version, User: p.User, Note: "from " + p.From + ", as scheduled"}
		if p.From == "" {
			event.Action, event.Note = "released", "from the source"
		}
		err := s.agrees(p)
		if err == nil {
			err = s.release(event)
		}
		if err != nil {
			s.cancel(s.env, slot, "because "+err.Error())
		}
		if *slot = nil; err == nil && p.From != "" && s.env.Fetched.GetSince() <= p.Since {
			s.cancel(s.env, &s.env.Fetched, "by a later promotion")
		}
	}
}

// fetched takes in a source's answer. A failure is noted, and changes nothing else.
func (s *step) fetched(f *pb.Fetched) error {
	e, source := s.env, s.env.Source
	if source.GetUrl() != f.Url || !f.Refresh && !bytes.Equal(e.Seen, f.Seen) {
		return errors.New("the source changed while it was being fetched; try again")
	}
	if f.Failure != "" {
		source.Failure, source.FailingSince = f.Failure, cmp.Or(source.FailingSince, s.command.At)
		return nil
	}
	source.Failure, source.FailingSince = "", 0
	// Compared with the last file and not with what is live, so that a rollback holds until the source changes.
	if f.File == nil || !f.Refresh && bytes.Equal(e.Seen, f.File.Meaning) {
		return nil
	}
	e.Seen = f.File.Meaning
	means := func(version uint64) bool { return bytes.Equal(Version(s.state, version).GetMeaning(), e.Seen) }
	waiting := e.Fetched.GetVersion()
	if f.Refresh && means(waiting) {
		e.Fetched = nil
	}
	s.cancel(e, &e.Fetched, "by a later change in the source")
	if f.Refresh {
		s.cancelAll("by a refresh")
	}
	if means(e.Live) {
		return nil
	}
	if !means(waiting) {
		waiting = s.newVersion(f.File)
	}
	if f.Refresh {
		return s.release(&pb.VanityEvent{Action: "refreshed", Version: waiting, User: s.command.User, Note: "from the source"})
	}
	e.Fetched = &pb.Pending{Version: waiting, Since: s.command.At}
	s.scheduleFetched()
	s.record(e, &pb.VanityEvent{Action: "fetched", Version: waiting, Due: e.Fetched.Due})
	if err := s.fits(f.File); err != nil {
		return err
	}
	s.tick()
	return nil
}

func (s *step) scheduleFetched() {
	if s.env.Fetched.Due = 0; s.env.Source.Delay != nil {
		s.env.Fetched.Due = s.command.At + *s.env.Source.Delay
	}
}
