package fsm

import (
	"hopring/internal/auth"
	"hopring/internal/pb"
	"hopring/internal/settings"
	"hopring/ring"
)

// View is the control state at one moment. Nothing in it may be changed.
type View struct {
	Cluster  *pb.Cluster
	Settings settings.Values
	keys     map[auth.KeyHash]*pb.Key
}

// nextView reads again the parts of old that t touched, or all of them if t is nil.
func nextView(old *View, r *rows, t *txn) (*View, error) {
	view, changed := &View{}, false
	if t != nil {
		*view = *old
	}
	stale := func(kind byte) bool {
		touched := t == nil || t.touched[kind]
		changed = changed || touched
		return touched
	}
	if stale(rowCluster) {
		view.Cluster = &pb.Cluster{}
		if !r.get(rowCluster, nil, view.Cluster) {
			return nil, r.err
		}
		var err error
		view.Settings, err = settings.Read(view.Cluster.Settings)
		r.fail(err)
	}
	if stale(rowKey) {
		view.keys = map[auth.KeyHash]*pb.Key{}
		r.each(rowKey, func(hash, value []byte) error {
			key := &pb.Key{}
			view.keys[auth.KeyHash(hash)] = key
			return key.UnmarshalVT(value)
		})
	}
	if !changed {
		return old, nil
	}
	return view, r.err
}

// Caller returns who an API key speaks for, or nil.
func (v *View) Caller(key string) *pb.Caller {
	if k := v.keys[auth.HashKey(key)]; k != nil {
		return &pb.Caller{User: k.User, Admin: true}
	}
	return nil
}

// Member returns the member with an ID, or nil.
func (v *View) Member(id string) *pb.Member { return memberWithID(v.Cluster, id) }

// Named returns the member with a name, or nil.
func (v *View) Named(name string) *pb.Member { return memberNamed(v.Cluster, name) }

// Placed returns the nodes that should hold a group.
func (v *View) Placed(g ring.Group) *pb.Replicas { return ring.Of(v.Cluster.Placement, g) }

// ShardOf returns the shard that holds a key.
func (v *View) ShardOf(key []byte) ring.Group { return ring.SlotOf(key).Shard(v.Cluster.Shards) }
