package raftlog

import (
	"fmt"
	"time"

	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

// Control is the control group's log. It has a file to itself, so that a
// change of members never waits behind a flood of links.
type Control struct {
	Store
	bolt *raftboltdb.BoltStore
}

// OpenControl opens the control group's log in the file at path.
func OpenControl(path string) (*Control, error) {
	bolt, err := raftboltdb.New(raftboltdb.Options{
		Path: path,
		// Without a timeout, a file that is locked is waited on for ever.
		BoltOptions:             &bbolt.Options{Timeout: time.Second},
		MsgpackUseNewTimeFormat: true,
	})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return &Control{withWholeVotes(bolt), bolt}, nil
}

// Close closes the file.
func (c *Control) Close() error { return c.bolt.Close() }
