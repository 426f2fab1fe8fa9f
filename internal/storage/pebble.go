// Package storage opens a Pebble database the way that both the log and the state need.
//
// Invariant: a disk fault stops the process with a message; it is never papered over.
package storage

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Env is what a database needs from the process around it.
type Env struct {
	// FS is nil for the real file system.
	FS  vfs.FS
	Log *slog.Logger
	// Fatal reports a fault after which the data cannot be trusted. It does not return.
	Fatal func(error)
}

// Open opens the database in dir, completing opts.
func Open(dir string, env Env, opts *pebble.Options) (*DB, error) {
	opts.FS = env.FS
	// Pinned, because Pebble upgrades a folder to whatever is asked for and cannot go back.
	opts.FormatMajorVersion = pebble.FormatValueSeparation
	opts.Logger = logger{env, dir}
	opts.EventListener = &pebble.EventListener{
		BackgroundError: func(err error) { env.Log.Error("storage fault", "folder", dir, "error", err) },
		DataCorruption: func(info pebble.DataCorruptionInfo) {
			env.Fatal(Damaged(info.Path, info.Details))
		},
	}
	opts.EnsureDefaults()
	db := &DB{fs: cmp.Or(env.FS, vfs.Default), dir: dir, fatal: env.Fatal}
	var err error
	if db.DB, err = pebble.Open(dir, opts); err == nil {
		if err = db.checkWitness(); err == nil {
			err = db.Sync()
		}
		if err != nil {
			_ = db.DB.Close()
		}
	}
	if err != nil {
		return nil, CannotOpen(dir, err)
	}
	return db, nil
}

// CannotOpen explains why a database did not open. What the system did not refuse, the library did, for what it found in the files.
// A newer format never gets this far, since the data folder has its own number.
func CannotOpen(path string, cause error) error {
	if errors.As(cause, new(syscall.Errno)) && !pebble.IsCorruptionError(cause) {
		return fmt.Errorf("open %s: %w", path, cause)
	}
	return Damaged(path, cause)
}

// Damaged tells the operator what to do about a file that cannot be trusted.
func Damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged (%w); start this node again on an empty folder with --join", path, cause)
}

type logger struct {
	env Env
	dir string
}

func (logger) Infof(string, ...any) {}

func (l logger) Errorf(format string, args ...any) {
	l.env.Log.Error("storage fault", "folder", l.dir, "error", fmt.Sprintf(format, args...))
}

func (l logger) Fatalf(format string, args ...any) {
	l.env.Fatal(fmt.Errorf("storage in %s failed: %s", l.dir, fmt.Sprintf(format, args...)))
}
