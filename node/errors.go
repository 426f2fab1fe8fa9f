package node

import (
	"errors"

	"hopring/internal/group"
	"hopring/internal/route"
)

// The reasons why a node cannot answer now, though it may later.
var (
	ErrUnavailable = route.ErrUnavailable
	ErrDiskFull    = group.ErrDiskFull
	ErrStarting    = errors.New("this node has not entered a cluster yet; its log says what it is waiting for")
	ErrRestoring   = errors.New("the cluster is being restored from a backup")
	ErrDoubted     = errors.New("this node seems to have lost its disk and been started without --join; its log says more")
)

// ErrNoSuchNode means that no member has the name.
var ErrNoSuchNode = errors.New("no node has this name; `hopring status` lists them")

// Refusal says why the cluster, as it is now, will not do what was asked.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func isRefusal(err error) bool { return errors.As(err, new(Refusal)) }
