// Package clicklog writes one line of JSON for each click.
//
// Invariant: whoever offers lines never waits; those that the reader is too slow for are counted and dropped.
package clicklog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"
)

const (
	maxQueued = 200_000
	// closeLimit is how long a stopping node waits for the reader.
	closeLimit = 2 * time.Second
)

// Line is one click.
type Line struct {
	Time time.Time `json:"time"`
	// A link has a code and perhaps a domain, and a vanity path has the other two.
	Domain      string `json:"domain,omitempty"`
	Code        string `json:"code,omitempty"`
	Environment string `json:"environment,omitempty"`
	Path        string `json:"path,omitempty"`
	Variant     string `json:"variant,omitempty"`
	Bot         bool   `json:"bot"`
	Visitor     Hash   `json:"visitor"`
	Referrer    string `json:"referrer,omitempty"`
	Country     string `json:"country,omitempty"`
	Device      string `json:"device,omitempty"`
	Browser     string `json:"browser,omitempty"`
	System      string `json:"system,omitempty"`
}

// Hash is written as text, since many readers of JSON cannot hold so large a number.
type Hash uint64

// MarshalText writes 16 hex digits.
func (h Hash) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(h)), nil }

// Stream is an open log.
type Stream struct {
	path    string
	file    *os.File
	log     *slog.Logger
	queue   chan []Line
	queued  atomic.Int64
	dropped atomic.Uint64
	done    chan struct{}
}

// Open starts a log in a file, or for - on the standard output.
func Open(path string, log *slog.Logger) (*Stream, error) {
	s := &Stream{path: path, file: os.Stdout, log: log, queue: make(chan []Line, maxQueued), done: make(chan struct{})}
	if path != "-" {
		var err error
		if s.file, err = open(path); err != nil {
			return nil, err
		}
	}
	go s.run()
	return s, nil
}

// open asks for reading too, so that a named pipe opens without waiting for its reader.
func open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o640)
}

// Offer queues lines, which it keeps.
func (s *Stream) Offer(lines []Line) {
	if s.queued.Load() < maxQueued {
		s.queued.Add(int64(len(lines)))
		s.queue <- lines
	} else {
		s.dropped.Add(uint64(len(lines)))
	}
}

// Dropped returns how many lines were not written. A nil stream has dropped none.
func (s *Stream) Dropped() uint64 {
	if s == nil {
		return 0
	}
	return s.dropped.Load()
}

// Close writes what is queued, unless the reader has stalled.
func (s *Stream) Close() {
	close(s.queue)
	select {
	case <-s.done:
	case <-time.After(closeLimit):
	}
}

func (s *Stream) run() {
	defer close(s.done)
	var text bytes.Buffer
	encoder, failing := json.NewEncoder(&text), false
	for lines := range s.queue {
		text.Reset()
		for i := range lines {
			_ = encoder.Encode(&lines[i]) // Every field has a form in JSON.
		}
		s.followRotation()
		_, err := s.file.Write(text.Bytes())
		if s.queued.Add(-int64(len(lines))); err != nil {
			s.dropped.Add(uint64(len(lines)))
		}
		if err != nil && !failing {
			s.log.Error("cannot write the click log; its lines are dropped, and the clicks still counted", "error", err)
		}
		failing = err != nil
	}
}

// followRotation starts a new file once the old one has been moved away.
func (s *Stream) followRotation() {
	if s.path == "-" {
		return
	}
	named, _ := os.Stat(s.path)
	if written, err := s.file.Stat(); err == nil && !os.SameFile(named, written) {
		if file, err := open(s.path); err == nil {
			_ = s.file.Close() // Its writes have all been checked.
			s.file = file
		}
	}
}
