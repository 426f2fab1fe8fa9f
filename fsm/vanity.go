package fsm

import (
	"cmp"
	"errors"
	"slices"

	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/internal/vanity"
)

func (r *rows) vanity() *pb.Vanity {
	state := &pb.Vanity{}
	r.get(rowVanity, nil, state)
	return state
}

func (r *rows) vanityFile(digest []byte) *pb.VanityFile {
	if f := (&pb.VanityFile{}); r.get(rowFile, digest, f) {
		return f
	}
	return nil
}

func changeVanity(t *txn, c *pb.VanityCommand) *pb.Result {
	cluster, state := &pb.Cluster{}, t.vanity()
	if t.get(rowCluster, nil, cluster); cluster.Restoring != "" {
		return refuse("the cluster is being restored from a backup")
	}
	result, err := vanity.Apply(state, c, vanity.World{Files: t.vanityFile, ServesLinks: func(host string) bool {
		return isDefaultHost(cluster, host) || t.get(rowDomain, []byte(host), &pb.Domain{})
	}})
	switch {
	case errors.Is(err, vanity.ErrUnknown):
		return nil
	case errors.Is(err, vanity.ErrChanged):
		return outcome(pb.Outcome_OUTCOME_CHANGED)
	case err != nil:
		return refuse("%v", err)
	}
	if upload := vanity.Upload(c); vanity.Needs(state, upload.GetDigest()) {
		t.put(rowFile, upload.Digest, upload)
	}
	t.putVanity(state)
	return &pb.Result{Vanity: result}
}

// putVanity stores the state, and deletes the files that it has no use for.
func (t *txn) putVanity(state *pb.Vanity) {
	t.put(rowVanity, nil, state)
	for digest := range t.scan(rowFile, nil, nil) {
		if !vanity.Needs(state, digest) {
			t.delete(rowFile, slices.Clone(digest))
		}
	}
}

// cede takes a host for short links, unless an environment has it.
func (t *txn) cede(host string) error {
	state := t.vanity()
	ceded, err := vanity.Cede(state, host)
	if ceded {
		t.put(rowVanity, nil, state)
	}
	return err
}

// VanityFile returns the file with a digest, or nil.
func (v *View) VanityFile(digest []byte) *pb.VanityFile {
	f, _ := v.files.Get(string(digest))
	return f
}

// VanityFiles returns the files of all versions.
func (v *View) VanityFiles() []*pb.VanityFile { return v.files.Values() }

// TryVanity returns what a command would do and the state that it would leave, and changes nothing.
func (v *View) TryVanity(c *pb.VanityCommand) (*pb.VanityOutcome, *pb.Vanity, error) {
	state := v.Vanity.CloneVT()
	result, err := vanity.Apply(state, c, vanity.World{Files: v.VanityFile, ServesLinks: func(host string) bool {
		return isDefaultHost(v.Cluster, host) || v.Domain(host) != nil
	}})
	return result, state, err
}

// VanityRules returns what a file for an environment is checked against.
func (v *View) VanityRules(e *pb.Environment) vanity.Rules {
	return vanity.Rules{Schemes: v.Settings.Schemes, Blocking: v.Blocking, Environment: e}
}

// EnvironmentOf returns the name of the environment that a key of clicks belongs to, or nothing for a link's.
func (v *View) EnvironmentOf(key string) string {
	id := clicks.Environment(key)
	if id == 0 {
		return ""
	}
	return cmp.Or(vanity.EnvironmentWithID(v.Vanity, id).GetName(), "removed")
}
