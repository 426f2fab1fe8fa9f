package node

import (
	"context"
	"errors"
	"time"

	"hopring/fsm"
	"hopring/internal/pb"
	"hopring/internal/release"
	"hopring/internal/vanity"
)

// ChangeVanity commits a command, and returns once every node in reach serves its outcome.
func (n *Node) ChangeVanity(ctx context.Context, c *pb.VanityCommand) (*pb.VanityOutcome, error) {
	if _, err := n.writeView(); err != nil {
		return nil, err
	}
	result, err := n.change(ctx, &pb.Command{Op: &pb.Command_Vanity{Vanity: c}})
	if result.GetOutcome() == pb.Outcome_OUTCOME_CHANGED {
		return nil, vanity.ErrChanged
	}
	return result.GetVanity(), err
}

// FetchSource asks an environment's source for a refresh. If note is set, a failure is put on record too.
func (n *Node) FetchSource(ctx context.Context, view *fsm.View, e *pb.Environment, note bool) (*pb.Fetched, error) {
	if e.Source == nil {
		return nil, Refusal(e.Name + " has no source; an admin can set one with `hopring vanity env " + e.Name + " --source URL`")
	}
	f := release.Fetch(ctx, view, e)
	if f.Refresh = true; f.Failure == "" {
		return f, nil
	}
	var err error
	if note {
		_, err = n.ChangeVanity(ctx, &pb.VanityCommand{Environment: e.Name, At: time.Now().UnixMilli(), Op: &pb.VanityCommand_Fetched{Fetched: f}})
	}
	return nil, errors.Join(Refusal("nothing was released, because the source is failing: "+f.Failure), err)
}
