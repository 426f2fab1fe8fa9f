package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/vanity"
	"hopring/internal/wire"
	"hopring/node"
)

// listedChanges is how much of its difference a release's answer spells out.
const listedChanges = 1000

// Releasing is what every change of an environment's version takes.
type Releasing struct {
	EnvironmentPath
	IfMatch string `header:"If-Match" maxLength:"1000" doc:"Refuse with 412 unless the environment still has this ETag."`
	DryRun  bool   `query:"dry_run" doc:"Only say what would change."`
	Note    string `query:"note" maxLength:"200" doc:"For the history."`
}

func (r Releasing) command(ctx context.Context) *pb.VanityCommand {
	c := &pb.VanityCommand{Environment: strings.ToLower(r.Environment), User: exchangeOf(ctx).caller.User, At: time.Now().UnixMilli(), Note: strings.ToValidUTF8(r.Note, "")}
	for _, tag := range entityTags(r.IfMatch) {
		c.IfMatch = append(c.IfMatch, `"v`+strings.TrimPrefix(tag[1:], "v")) // People give the bare number too.
	}
	return c
}

// changeVanity returns what a command does, and the state that it leaves. It is tried on the request's
// view first, which gives a dry run the same refusals, and keeps a refused file out of the log.
func (s *Server) changeVanity(ctx context.Context, command *pb.VanityCommand, dryRun bool) (*pb.VanityOutcome, *pb.Vanity, error) {
	outcome, state, err := exchangeOf(ctx).view.TryVanity(command)
	if err != nil && !errors.Is(err, vanity.ErrChanged) {
		err = node.Refusal(err.Error())
	}
	if err == nil && !dryRun {
		outcome, err = s.node.ChangeVanity(ctx, command)
	}
	return outcome, state, err
}

// release has fill complete a command for an environment, carries it out unless this is a dry run, and says what it changes.
func (s *Server) release(ctx context.Context, in Releasing, fill func(*pb.Environment, *pb.VanityCommand) error) (_ *body[wire.Release], err error) {
	e, command := exchangeOf(ctx), in.command(ctx)
	if e.view, err = s.node.FreshView(ctx); err != nil {
		return nil, err
	}
	env, err := e.environment(in.Environment)
	if err == nil {
		err = fill(env, command)
	}
	if err != nil {
		return nil, err
	}
	outcome, state, err := s.changeVanity(ctx, command, in.DryRun)
	if err != nil {
		return nil, err
	}
	after, err := s.node.View()
	if err != nil {
		return nil, err
	}
	fileOf := func(number uint64) *pb.VanityFile {
		// A release that raced with this one is known only to the later view, and a dry run's version to neither.
		for _, known := range []*pb.VanityFile{vanity.File(e.view.Vanity, e.view.VanityFile, number), vanity.File(after.Vanity, after.VanityFile, number)} {
			if known != nil && (!in.DryRun || number <= e.view.Vanity.LastVersion) {
				return known
			}
		}
		return vanity.File(state, func([]byte) *pb.VanityFile { return vanity.Upload(command) }, number)
	}
	out := wire.Release{
		Environment: env.Name, Version: outcome.GetAfter(), Replaced: outcome.GetBefore(), Due: optionalTime(outcome.GetDue()),
		DryRun: in.DryRun, Cancelled: append([]string{}, outcome.GetCancelled()...),
	}
	out.Diff, err = vanity.DiffFiles(fileOf(out.Replaced), fileOf(out.Version), listedChanges)
	return &body[wire.Release]{out}, err
}

func (s *Server) push(ctx context.Context, in *struct {
	Releasing
	RawBody []byte `contentType:"text/plain"`
}) (*body[wire.Release], error) {
	return s.release(ctx, in.Releasing, func(env *pb.Environment, c *pb.VanityCommand) error {
		checked, err := vanity.Check(in.RawBody, exchangeOf(ctx).view.VanityRules(env))
		if err != nil {
			return err
		}
		file, err := checked.Pack()
		c.Op = &pb.VanityCommand_Push{Push: file}
		return err
	})
}

func (s *Server) promote(ctx context.Context, in *struct {
	Releasing
	Body wire.Promotion
}) (*body[wire.Release], error) {
	return s.release(ctx, in.Releasing, func(to *pb.Environment, c *pb.VanityCommand) error {
		from, err := exchangeOf(ctx).environment(in.Body.From)
		if err != nil {
			return err
		}
		if err := exchangeOf(ctx).recheck(from.Live, to); err != nil {
			return err
		}
		delay, err := parseDelay(cmp.Or(in.Body.After, "0"))
		if err != nil {
			return &link.FieldError{Field: "after", Err: err}
		}
		p := &pb.Promote{From: from.Name, Version: in.Body.Version}
		if c.Op = (&pb.VanityCommand_Promote{Promote: p}); delay > 0 {
			p.Due = c.At + delay
		}
		return nil
	})
}

// recheck holds a version to the settings and the blocklist as they are now, and looks for loops under another domain.
func (e *exchange) recheck(version uint64, env *pb.Environment) error {
	file := vanity.File(e.view.Vanity, e.view.VanityFile, version)
	if file == nil {
		return nil
	}
	err := vanity.Recheck(file, e.view.VanityRules(env))
	if errors.As(err, new(vanity.Faults)) {
		return node.Refusal(fmt.Sprintf("version %d cannot go live in %s: %v", version, env.Name, err))
	}
	return err
}

func (s *Server) rollBack(ctx context.Context, in *struct {
	Releasing
	Body *wire.Rollback
}) (*body[wire.Release], error) {
	return s.release(ctx, in.Releasing, func(_ *pb.Environment, c *pb.VanityCommand) error {
		c.Op = &pb.VanityCommand_Rollback{Rollback: cmp.Or(in.Body, &wire.Rollback{}).To}
		return nil
	})
}

func (s *Server) cancelRelease(ctx context.Context, in *Releasing) (*body[wire.Release], error) {
	return s.release(ctx, *in, func(_ *pb.Environment, c *pb.VanityCommand) error {
		c.Op = &pb.VanityCommand_Cancel{Cancel: true}
		return nil
	})
}

func (s *Server) refresh(ctx context.Context, in *Releasing) (*body[wire.Release], error) {
	return s.release(ctx, *in, func(env *pb.Environment, c *pb.VanityCommand) error {
		fetched, err := s.node.FetchSource(ctx, exchangeOf(ctx).view, env, !in.DryRun)
		c.Op = &pb.VanityCommand_Fetched{Fetched: fetched}
		return err
	})
}
