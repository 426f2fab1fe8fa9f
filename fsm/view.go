package fsm

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/btree"

	"hopring/internal/auth"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/settings"
	"hopring/internal/vanity"
	"hopring/ring"
)

// viewRows are the kinds of row that a view holds, beside the cluster's.
var viewRows = [...]byte{rowUser, rowKey, rowDomain, rowBlocked, rowVanity, rowFile}

// View is the control state at one moment. Nothing in it may be changed.
type View struct {
	Cluster  *pb.Cluster
	Settings settings.Values
	// BlocklistVersion differs between any two views whose blocklists may.
	BlocklistVersion uint64
	VisitorKey       auth.VisitorKey
	Vanity           *pb.Vanity
	Hosts            vanity.Hosts

	// Trees that share what has not changed, so that a new view costs only its changes. They have the rows' keys.
	users   *btree.Map[string, *pb.User]
	keys    *btree.Map[string, *pb.Key]
	byHash  *btree.Map[string, *pb.Key]
	domains *btree.Map[string, *pb.Domain]
	blocked *btree.Map[string, struct{}]
	files   *btree.Map[string, *pb.VanityFile]
}

var lastBlocklistVersion atomic.Uint64

// nextView reads again the rows that t wrote, or all of them if t is nil. It returns nil if there is no state.
func nextView(old *View, r *rows, t *txn) (*View, error) {
	if t == nil || t.replaced {
		return readView(r)
	}
	if len(t.written) == 0 {
		return old, nil
	}
	v := *old
	v.users, v.keys, v.byHash, v.domains, v.blocked = v.users.Copy(), v.keys.Copy(), v.byHash.Copy(), v.domains.Copy(), v.blocked.Copy()
	v.files = v.files.Copy()
	for _, row := range t.written {
		if !r.with(row.kind, []byte(row.rest), func(value []byte) error { return v.set(row, value) }) {
			v.delete(row)
		}
	}
	if v.Vanity != old.Vanity {
		v.prepareHosts(r)
	}
	return &v, r.err
}

func readView(r *rows) (*View, error) {
	v := &View{
		users: new(btree.Map[string, *pb.User]), keys: new(btree.Map[string, *pb.Key]), byHash: new(btree.Map[string, *pb.Key]),
		domains: new(btree.Map[string, *pb.Domain]), blocked: new(btree.Map[string, struct{}]), files: new(btree.Map[string, *pb.VanityFile]),
		Vanity: &pb.Vanity{},
	}
	if !r.with(rowCluster, nil, func(value []byte) error { return v.set(rowID{kind: rowCluster}, value) }) {
		return nil, r.err
	}
	for _, kind := range viewRows {
		for rest, value := range r.scan(kind, nil, nil) {
			r.fail(v.set(rowID{kind, string(rest)}, value))
		}
	}
	v.prepareHosts(r)
	return v, r.err
}

func (v *View) prepareHosts(r *rows) {
	hosts, err := vanity.NewHosts(v.Hosts, v.Vanity, v.VanityFile)
	v.Hosts = hosts
	r.fail(err)
}

func (v *View) set(row rowID, value []byte) (err error) {
	switch row.kind {
	case rowCluster:
		v.Cluster = &pb.Cluster{}
		if err = v.Cluster.UnmarshalVT(value); err == nil {
			v.VisitorKey = auth.NewVisitorKey(v.Cluster.VisitorKey)
			v.Settings, err = settings.Read(v.Cluster.Settings)
		}
	case rowUser:
		u := &pb.User{}
		err = u.UnmarshalVT(value)
		v.users.Set(row.rest, u)
	case rowKey:
		k := &pb.Key{}
		err = k.UnmarshalVT(value)
		v.keys.Set(row.rest, k)
		v.byHash.Set(string(k.Hash), k)
	case rowDomain:
		d := &pb.Domain{}
		err = d.UnmarshalVT(value)
		v.domains.Set(row.rest, d)
	case rowBlocked:
		v.blocked.Set(row.rest, struct{}{})
		v.BlocklistVersion = lastBlocklistVersion.Add(1)
	case rowVanity:
		v.Vanity = &pb.Vanity{}
		err = v.Vanity.UnmarshalVT(value)
	case rowFile:
		f := &pb.VanityFile{}
		err = f.UnmarshalVT(value)
		v.files.Set(row.rest, f)
	}
	return err
}

// delete has no case for users, who are only ever disabled, so that no link passes to a namesake.
func (v *View) delete(row rowID) {
	switch row.kind {
	case rowKey:
		k, _ := v.keys.Delete(row.rest)
		v.byHash.Delete(string(k.GetHash()))
	case rowDomain:
		v.domains.Delete(row.rest)
	case rowFile:
		v.files.Delete(row.rest)
	case rowBlocked:
		v.blocked.Delete(row.rest)
		v.BlocklistVersion = lastBlocklistVersion.Add(1)
	}
}

// Member returns the member with an ID, or nil.
func (v *View) Member(id string) *pb.Member { return memberWithID(v.Cluster, id) }

// Named returns the member with a name, or nil.
func (v *View) Named(name string) *pb.Member { return memberNamed(v.Cluster, name) }

// Placed returns the nodes that should hold a group.
func (v *View) Placed(g ring.Group) *pb.Replicas { return ring.Of(v.Cluster.Placement, g) }

// ShardOf returns the shard that holds a key.
func (v *View) ShardOf(key []byte) ring.Group { return ring.SlotOf(key).Shard(v.Cluster.Shards) }

// User returns the user with an alias in any letter case, or nil.
func (v *View) User(alias string) *pb.User {
	u, _ := v.users.Get(auth.FoldAlias(alias))
	return u
}

// Users returns up to limit users in order, from an alias on.
func (v *View) Users(from string, limit int) (users []*pb.User) {
	v.users.Ascend(auth.FoldAlias(from), func(_ string, u *pb.User) bool {
		users = append(users, u)
		return len(users) < limit
	})
	return users
}

// Key returns the first key whose hash starts with some bytes, or nil.
func (v *View) Key(hash []byte) (found *pb.Key) {
	v.byHash.Ascend(string(hash), func(whole string, k *pb.Key) bool {
		if strings.HasPrefix(whole, string(hash)) {
			found = k
		}
		return false
	})
	return found
}

// Keys returns a user's keys.
func (v *View) Keys(u *pb.User) (keys []*pb.Key) {
	v.keys.Ascend(string(keysOf(u.Alias)), func(_ string, k *pb.Key) bool {
		if k.User == u.Alias {
			keys = append(keys, k)
		}
		return k.User == u.Alias
	})
	return keys
}

// Domain returns a registered domain or the default one, or nil. It does not keep name.
func (v *View) Domain(name string) *pb.Domain {
	d, found := v.domains.Get(name)
	if !found && name == "" {
		return plainDefault
	}
	return d
}

var plainDefault = &pb.Domain{}

// Domains returns the default domain and then the registered ones.
func (v *View) Domains() []*pb.Domain {
	if _, found := v.domains.Get(""); found {
		return v.domains.Values()
	}
	return append([]*pb.Domain{plainDefault}, v.domains.Values()...)
}

// Blocking returns the entry of the blocklist that covers a host, or nothing.
func (v *View) Blocking(host string) string {
	for ; host != ""; _, host, _ = strings.Cut(host, ".") {
		if _, found := v.blocked.Get(host); found {
			return host
		}
	}
	return ""
}

// Blocks reports whether any of some locations is on the blocklist. It looks only once for each version of that,
// and keeps in verdict the version, doubled, plus one if they are blocked.
func (v *View) Blocks(verdict *atomic.Uint64, locations func() []string) bool {
	found := verdict.Load()
	if found>>1 != v.BlocklistVersion {
		found = v.BlocklistVersion << 1
		if slices.ContainsFunc(locations(), func(location string) bool { return v.Blocking(link.Host(location)) != "" }) {
			found++
		}
		verdict.Store(found)
	}
	return found&1 == 1
}

// Blocklist returns up to limit hosts in order, from one on.
func (v *View) Blocklist(from string, limit int) (hosts []string) {
	v.blocked.Ascend(from, func(host string, _ struct{}) bool {
		hosts = append(hosts, host)
		return len(hosts) < limit
	})
	return hosts
}

// Sizes counts what every node holds in memory.
type Sizes struct{ Users, Keys, Domains, Blocked int }

// Sizes returns how many there are of each.
func (v *View) Sizes() Sizes {
	return Sizes{v.users.Len(), v.keys.Len(), v.domains.Len(), v.blocked.Len()}
}
