// Package link holds the rules for links: what may be a destination or an
// alias, how codes are made and matched, and what a visitor is sent to.
// It does no I/O.
//
// Invariant: a destination is checked by a parser but never written by one.
package link

import (
	"errors"
	"fmt"

	"hopring/internal/pb"
)

// The ways in which a well-formed request for a link can fail.
var (
	ErrNotFound   = errors.New("no link has this code")
	ErrTaken      = errors.New("custom_alias: this alias is taken; choose another")
	ErrNotOwner   = errors.New("this link belongs to another user")
	ErrChanged    = errors.New("If-Match: the link has changed since that ETag was read; read it again")
	ErrUsedUp     = errors.New("the link has had all its visits")
	ErrKeyMisused = errors.New("Idempotency-Key: this key already made a different link; use a new key for each link")
)

// FieldError is input that breaks a rule.
type FieldError struct {
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// Invalid returns a FieldError.
func Invalid(field, format string, args ...any) error {
	return &FieldError{field, fmt.Errorf(format, args...)}
}

// Failure returns the error that an outcome stands for, or nil if it is a success.
func Failure(outcome pb.Outcome) error { return failures[outcome] }

var failures = map[pb.Outcome]error{
	pb.Outcome_OUTCOME_NOT_FOUND:   ErrNotFound,
	pb.Outcome_OUTCOME_TAKEN:       ErrTaken,
	pb.Outcome_OUTCOME_NOT_OWNER:   ErrNotOwner,
	pb.Outcome_OUTCOME_KEY_MISUSED: ErrKeyMisused,
	pb.Outcome_OUTCOME_CHANGED:     ErrChanged,
	pb.Outcome_OUTCOME_USED_UP:     ErrUsedUp,
}
