package vanity

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"hopring/internal/pb"
)

// The ways in which a command can fail that are not about what it asks.
var (
	ErrNoEnvironment = errors.New("no environment has this name; `hopring vanity list` shows them")
	ErrChanged       = errors.New("If-Match: another version has gone live since that ETag was read; read the file again, and make your change in that")
	ErrUnknown       = errors.New("unknown vanity command")
)

// World is what the rules need to know of the rest of the control state.
type World struct {
	Files Files
	// ServesLinks reports whether short links answer on a host.
	ServesLinks func(host string) bool
}

// Upload returns the file that a command brings, or nil.
func Upload(c *pb.VanityCommand) *pb.VanityFile {
	if file := c.GetPush(); file != nil {
		return file
	}
	return c.GetFetched().GetFile()
}

// step is one command being carried out.
type step struct {
	World
	state   *pb.Vanity
	command *pb.VanityCommand
	env     *pb.Environment
	outcome *pb.VanityOutcome
}

// Apply carries out a command. After an error, state is half changed and must be thrown away.
func Apply(state *pb.Vanity, c *pb.VanityCommand, w World) (*pb.VanityOutcome, error) {
	s := &step{World: w, state: state, command: c, env: Environment(state, c.Environment)}
	s.outcome = &pb.VanityOutcome{Before: s.env.GetLive(), After: s.env.GetLive()}
	s.Files = func(digest []byte) *pb.VanityFile {
		if upload := Upload(c); bytes.Equal(digest, upload.GetDigest()) {
			return upload
		}
		return w.Files(digest)
	}
	switch {
	case s.env == nil && c.GetConfigure() == nil:
		return nil, ErrNoEnvironment
	case len(c.IfMatch) > 0 && (s.env == nil || !slices.Contains(c.IfMatch, ETag(s.env))):
		return nil, ErrChanged
	}
	err := s.run()
	prune(state)
	return s.outcome, err
}

func (s *step) run() error {
	switch op := s.command.Op.(type) {
	case *pb.VanityCommand_Configure:
		return s.configure(op.Configure)
	case *pb.VanityCommand_Remove:
		s.state.Environments = slices.DeleteFunc(s.state.Environments, func(e *pb.Environment) bool { return e == s.env })
		return nil
	case *pb.VanityCommand_Push:
		return s.push(op.Push)
	case *pb.VanityCommand_Promote:
		return s.promote(op.Promote)
	case *pb.VanityCommand_Rollback:
		return s.rollBack(op.Rollback)
	case *pb.VanityCommand_Cancel:
		if s.cancelAll("on request"); len(s.outcome.Cancelled) == 0 {
			return fmt.Errorf("nothing is waiting to go live in %s", s.env.Name)
		}
		return nil
	case *pb.VanityCommand_Fetched:
		return s.fetched(op.Fetched)
	case *pb.VanityCommand_Tick:
		s.tick()
		return nil
	}
	return ErrUnknown
}

func (s *step) record(e *pb.Environment, event *pb.VanityEvent) {
	event.At = s.command.At
	e.History = slices.Insert(e.History, 0, event)
}

func (s *step) newVersion(f *pb.VanityFile) uint64 {
	s.state.LastVersion++
	s.state.Versions = append(s.state.Versions, &pb.Version{
		Number: s.state.LastVersion, Digest: f.Digest, Meaning: f.Meaning, Paths: f.Paths, Size: uint32(len(f.Text) + len(f.Table)),
	})
	return s.state.LastVersion
}

// fits says why a file cannot be live in the environment.
func (s *step) fits(f *pb.VanityFile) error {
	e := s.env
	for _, subdomain := range f.GetSubdomains() {
		host := Host(e, subdomain)
		switch other := Claimant(s.state, host); {
		case other != nil && other != e:
			return fmt.Errorf("%s belongs to the environment %s", host, other.Name)
		case s.ServesLinks(host):
			return fmt.Errorf("%s is a domain of short links, so it cannot be a vanity site", host)
		case slices.Contains(f.Coded, subdomain) && slices.Contains(e.NoCode, subdomain):
			return fmt.Errorf("%s has destinations with %s, and in %s it would need no code", subdomain, placeholder, e.Name)
		}
		if err := fitsDomain(e, subdomain); err != nil {
			return fmt.Errorf("the subdomain %s: %w", subdomain, err)
		}
	}
	if len(s.state.Sites)+len(f.GetSubdomains()) > maxSites+MaxSubdomains {
		return fmt.Errorf("the cluster has reached its limit of %d vanity hosts", maxSites)
	}
	return nil
}

// claim makes a version's hosts the environment's, unless it does not fit there.
func (s *step) claim(version uint64) error {
	f := File(s.state, s.Files, version)
	if err := s.fits(f); err != nil {
		return err
	}
	for _, subdomain := range f.GetSubdomains() {
		site := &pb.Site{Host: Host(s.env, subdomain), Environment: s.env.Id}
		if i, found := findSite(s.state, site.Host); found {
			s.state.Sites[i] = site
		} else {
			s.state.Sites = slices.Insert(s.state.Sites, i, site)
		}
	}
	return nil
}

// release makes an event's version live, unless it is already. After an error nothing has changed.
func (s *step) release(event *pb.VanityEvent) error {
	e := s.env
	if event.Version == e.Live {
		return nil
	}
	if err := s.claim(event.Version); err != nil {
		return err
	}
	if e.Live != 0 {
		e.Trail = slices.Insert(e.Trail, 0, e.Live)
	}
	event.Released, event.Replaced = true, e.Live
	e.Live, s.outcome.After = event.Version, event.Version
	s.record(e, event)
	return nil
}

func (s *step) push(f *pb.VanityFile) error {
	s.cancelAll("by a push")
	// So that sending it twice leaves no step that a rollback would waste.
	if bytes.Equal(Version(s.state, s.env.Live).GetDigest(), f.Digest) {
		return nil
	}
	return s.release(&pb.VanityEvent{Action: "pushed", Version: s.newVersion(f), User: s.command.User, Note: s.command.Note})
}

func (s *step) rollBack(to uint64) error {
	e := s.env
	back := max(slices.Index(e.Trail, to), 0)
	switch wasLive := func(event *pb.VanityEvent) bool { return event.Released && event.Version == to }; {
	case to == 0 && len(e.Trail) == 0:
		return fmt.Errorf("%s has no earlier version to go back to", e.Name)
	case to == 0:
		to = e.Trail[0]
	case to == e.Live:
		return fmt.Errorf("version %d is live in %s already", to, e.Name)
	case Version(s.state, to) == nil:
		return fmt.Errorf("version %d does not exist, or is too far back to have been kept", to)
	case !slices.Contains(e.Trail, to) && !slices.ContainsFunc(e.History, wasLive):
		return fmt.Errorf("version %d was never live in %s; push or promote it instead", to, e.Name)
	}
	s.cancelAll("by a rollback")
	isBehind := slices.Contains(e.Trail, to)
	if err := s.release(&pb.VanityEvent{Action: "rolled back", Version: to, User: s.command.User, Note: s.command.Note}); err != nil {
		return err
	}
	// The version that was live is now first on the trail.
	undone := e.Trail[:1]
	if isBehind {
		undone, e.Trail = e.Trail[:back+1], e.Trail[back+2:]
	}
	for _, other := range s.state.Environments {
		if p := other.Promotion; p.GetFrom() == e.Name && slices.Contains(undone, p.Version) {
			s.cancel(other, &other.Promotion, "because it was rolled back in "+e.Name)
		}
	}
	return nil
}
