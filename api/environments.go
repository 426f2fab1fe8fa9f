package api

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/settings"
	"hopring/internal/vanity"
	"hopring/internal/wire"
)

const minPoll = 100 * time.Millisecond

func showEnvironment(state *pb.Vanity, e *pb.Environment) wire.Environment {
	out := wire.Environment{
		Name: e.Name, Domain: e.Domain, Target: e.Target, NoCode: append([]string{}, e.NoCode...),
		Version: e.Live, Paths: int(vanity.Version(state, e.Live).GetPaths()), Pending: []wire.Pending{}, ETag: vanity.ETag(e),
	}
	if i := slices.IndexFunc(e.History, (*pb.VanityEvent).GetReleased); i >= 0 {
		out.ReleasedAt, out.ReleasedBy = optionalTime(e.History[i].At), e.History[i].User
	}
	if len(e.Trail) > 0 {
		out.Previous = e.Trail[0]
	}
	for _, p := range []*pb.Pending{e.Promotion, e.Fetched} {
		if p != nil {
			out.Pending = append(out.Pending, wire.Pending{Version: p.Version, From: p.From, User: p.User, Due: optionalTime(p.Due)})
		}
	}
	if s := e.Source; s != nil {
		out.Source = &wire.Source{Poll: showDuration(s.Poll), Failure: s.Failure, FailingSince: optionalTime(s.FailingSince)}
		if u, err := url.Parse(s.Url); err == nil {
			out.Source.URL = u.Scheme + "://" + u.Host + u.EscapedPath()
		}
		if s.Delay != nil {
			out.Source.Delay = new(showDuration(*s.Delay))
		}
	}
	return out
}

func showDuration(milliseconds int64) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace((time.Duration(milliseconds) * time.Millisecond).String())
}

func (*Server) listEnvironments(ctx context.Context, _ *nothing) (*body[wire.List[wire.Environment]], error) {
	var shown []wire.Environment
	state := exchangeOf(ctx).view.Vanity
	for _, e := range state.Environments {
		shown = append(shown, showEnvironment(state, e))
	}
	return newList(shown), nil
}

func (*Server) getEnvironment(ctx context.Context, in *EnvironmentPath) (*body[wire.Environment], error) {
	e := exchangeOf(ctx)
	env, err := e.environment(in.Environment)
	if err != nil {
		return nil, err
	}
	e.SetHeader("ETag", vanity.ETag(env))
	return &body[wire.Environment]{showEnvironment(e.view.Vanity, env)}, nil
}

func (*Server) getVanityHistory(ctx context.Context, in *EnvironmentPath) (*body[wire.List[wire.VanityEvent]], error) {
	e := exchangeOf(ctx)
	env, err := e.environment(in.Environment)
	var events []wire.VanityEvent
	for _, v := range env.GetHistory() {
		events = append(events, wire.VanityEvent{
			At: utc(v.At), User: v.User, Action: v.Action, Version: v.Version, Released: v.Released, Replaced: v.Replaced,
			Kept: vanity.Version(e.view.Vanity, v.Version) != nil, Due: optionalTime(v.Due), Note: v.Note,
		})
	}
	return newList(events), err
}

func (s *Server) setEnvironment(ctx context.Context, in *struct {
	Releasing
	Body wire.SetEnvironment
}) (*body[wire.Environment], error) {
	e, command := exchangeOf(ctx), in.command(ctx)
	if err := vanity.CheckName(command.Environment); err != nil {
		return nil, &link.FieldError{Field: "name", Err: err}
	}
	c, err := e.configuration(&in.Body)
	if err != nil {
		return nil, err
	}
	if e.view, err = s.node.FreshView(ctx); err != nil {
		return nil, err
	}
	command.Op = &pb.VanityCommand_Configure{Configure: c}
	_, state, err := s.changeVanity(ctx, command, in.DryRun)
	if err != nil {
		return nil, err
	}
	return &body[wire.Environment]{showEnvironment(state, vanity.Environment(state, command.Environment))}, nil
}

func (e *exchange) configuration(in *wire.SetEnvironment) (*pb.Configure, error) {
	c := &pb.Configure{SetNoCode: in.NoCode.Given}
	var fault error
	read := func(field string, given bool, parse func() error) {
		if given && fault == nil {
			if err := parse(); err != nil {
				fault = &link.FieldError{Field: field, Err: err}
			}
		}
	}
	read("domain", in.Domain != "", func() error {
		domain, err := link.ParseHost(in.Domain)
		if c.Domain = &domain; err == nil && link.Host("http://a."+domain) == "" {
			return errors.New("must be a name, since an address has no subdomains")
		}
		return err
	})
	read("target", in.Target != "", func() error {
		target, err := vanity.ParseTarget(in.Target)
		if c.Target = &target; err == nil {
			_, err = e.destination(target)
		}
		return err
	})
	read("no_code", in.NoCode.Given, func() (err error) { c.NoCode, err = vanity.ParseSubdomains(in.NoCode.Value); return })
	read("source", in.Source.Given, func() error {
		c.Source = new(strings.TrimSpace(in.Source.Value))
		if u, err := url.Parse(*c.Source); *c.Source != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || len(*c.Source) > 8192) {
			return errors.New("must be an http or https URL of up to 8 KB, such as https://content.example.com/vanity.json")
		}
		return nil
	})
	read("poll", in.Poll != "", func() error {
		poll, err := settings.ParseDuration(in.Poll)
		if c.Poll = new(poll.Milliseconds()); err == nil && poll < minPoll {
			return errors.New("must be " + minPoll.String() + " or more; to stop polling, remove the source")
		}
		return err
	})
	read("delay", in.Delay.Given, func() (err error) {
		if c.Delay = new(int64(-1)); cmp.Or(in.Delay.Value, "never") != "never" {
			*c.Delay, err = parseDelay(in.Delay.Value)
		}
		return err
	})
	return c, fault
}

// parseDelay returns a length of time that may be zero, in milliseconds.
func parseDelay(text string) (int64, error) {
	if d, err := time.ParseDuration(text); err == nil && d == 0 {
		return 0, nil
	}
	d, err := settings.ParseDuration(text)
	if err != nil || d == 0 {
		return 0, errors.New("must be a length of time, such as 0s, 30m, 12h or 2d")
	}
	return max(d.Milliseconds(), 1), nil
}

func (s *Server) removeEnvironment(ctx context.Context, in *Releasing) (*nothing, error) {
	if _, err := exchangeOf(ctx).environment(in.Environment); err != nil {
		return nil, err
	}
	command := in.command(ctx)
	command.Op = &pb.VanityCommand_Remove{Remove: true}
	_, _, err := s.changeVanity(ctx, command, in.DryRun)
	return nil, err
}
