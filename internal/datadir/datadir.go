// Package datadir owns a node's data folder: its lock, its identity and its small files.
//
// Invariants: one process uses a folder at a time; a file is replaced whole or
// not at all; a folder of a newer format is left untouched.
package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"google.golang.org/protobuf/encoding/protojson"

	"hopring/internal/auth"
	"hopring/internal/pb"
)

// Format is the newest layout of a data folder that this version knows.
const Format = 1

// What a data folder holds.
const (
	identityFile = "node.json"
	lockFile     = "lock"
	Secret       = "secret"
	AdminKey     = "admin.key"
	UnsentClicks = "clicks.unsent"
	ControlLog   = "control.db"
	ShardLog     = "log"
	State        = "state"
)

// Dir is an open data folder.
type Dir struct {
	path string
	lock io.Closer

	mu       sync.Mutex
	identity *pb.Identity
}

// Open locks the folder at path, making it if need be, and counts a start.
func Open(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	d := &Dir{path: path}
	var err error
	if d.lock, err = vfs.Default.Lock(d.Path(lockFile)); errors.As(err, new(*fs.PathError)) {
		return nil, fmt.Errorf("use the data folder: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("the data folder %s is locked by another running node; stop that one, or give this one its own --data", path)
	}
	if d.identity, err = d.readIdentity(); err == nil {
		err = d.Update(func(id *pb.Identity) { id.Boot++ })
	}
	if err != nil {
		_ = d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Dir) readIdentity() (*pb.Identity, error) {
	data, err := d.Read(identityFile)
	if err != nil {
		return nil, err
	}
	if data == nil {
		if _, err := os.Stat(d.Path(State)); err == nil {
			return nil, fmt.Errorf("the data folder %s has data but no %s; put that file back, or use an empty folder", d.path, identityFile)
		}
		return &pb.Identity{Format: Format, Node: auth.Random(8)}, nil
	}
	id := &pb.Identity{}
	err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, id)
	switch {
	case id.Format > Format:
		return nil, fmt.Errorf("the data folder %s has format %d, from a newer version of Hopring; this one reads up to %d, so upgrade it", d.path, id.Format, Format)
	case err != nil || id.Node == "":
		return nil, fmt.Errorf("%s is damaged; start this node again on an empty folder with --join", d.Path(identityFile))
	}
	// A log that was made afresh would let the node go back on its votes and on what it has acknowledged.
	for _, name := range []string{State, ShardLog, ControlLog} {
		if id.SettledIn && !id.Removed && d.lacks(name) {
			return nil, fmt.Errorf("the data folder is damaged: %s is missing or empty; start this node again on an empty folder with --join", d.Path(name))
		}
	}
	return id, nil
}

func (d *Dir) lacks(name string) bool {
	info, err := os.Stat(d.Path(name))
	if err != nil || !info.IsDir() {
		return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
	}
	entries, err := os.ReadDir(d.Path(name))
	return err == nil && len(entries) == 0
}

// Close releases the lock.
func (d *Dir) Close() error { return d.lock.Close() }

// Path returns where a name is in the folder.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, name) }

// Identity returns the node's identity, which the caller must not change.
func (d *Dir) Identity() *pb.Identity {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.identity
}

// Update changes the identity durably.
func (d *Dir) Update(change func(*pb.Identity)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	id := d.identity.CloneVT()
	change(id)
	data, err := protojson.MarshalOptions{Multiline: true, UseProtoNames: true}.Marshal(id)
	if err == nil {
		err = d.Write(identityFile, data)
	}
	if err == nil {
		d.identity = id
	}
	return err
}

// Read returns a file's content, or nil if there is no such file.
func (d *Dir) Read(name string) ([]byte, error) {
	data, err := os.ReadFile(d.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Write replaces a file durably. Only its owner can read it.
func (d *Dir) Write(name string, data []byte) error {
	temporary := d.Path(name + ".new")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(temporary, d.Path(name)); err != nil {
		return err
	}
	folder, err := os.Open(d.path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Free returns how many bytes the folder's disk has left.
func (d *Dir) Free() (uint64, error) {
	usage, err := vfs.Default.GetDiskUsage(d.path)
	return usage.AvailBytes, err
}
