package enrol

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hopring/fsm"
	"hopring/internal/auth"
	"hopring/internal/datadir"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/ring"
)

var errBound = errors.New("another node's founding came first")

// found proposes a new cluster, if all is ready for one and this node has the lowest ID.
func (e *Enroller) found(ctx context.Context, s survey) error {
	if err := s.silence(); err != nil {
		return err
	}
	founders := []*pb.Introduction{e.introduction()}
	for _, other := range s.met {
		// A node without --expect is waiting to join whatever comes to be.
		if other.Expect > 0 && e.cfg.Expect > 0 {
			founders = append(founders, other)
		}
	}
	if err := e.agree(founders); err != nil {
		return err
	}
	if len(founders) > 1 && founders[1].Member.Id < e.cfg.Member.Id {
		return fmt.Errorf("%s is forming the cluster; it must be able to reach this node at %s", founders[1].Member.Name, e.cfg.Member.Address)
	}

	founding, adminKey := e.draft(founders)
	if err := e.beginProposing(founding); err != nil {
		return err
	}
	defer e.endProposing()
	for _, other := range founders[1:] {
		if _, err := e.meet(ctx, other.Member.Address, &pb.Meeting{Propose: true, AdminKey: adminKey}); err != nil {
			return fmt.Errorf("%s, at %s, has not accepted the new cluster: %w", other.Member.Name, other.Member.Address, err)
		}
	}
	if err := e.leaveAdminKey(adminKey); err != nil {
		return err
	}
	return e.commit(founding)
}

// agree checks that enough founders have met and want the same cluster.
func (e *Enroller) agree(founders []*pb.Introduction) error {
	if len(founders) < e.cfg.Expect {
		return fmt.Errorf("%d of the %d expected nodes have met", len(founders), e.cfg.Expect)
	}
	self, names, voters := founders[0], map[string]bool{}, 0
	for _, f := range founders {
		switch name := f.Member.Name; {
		case f.Expect != self.Expect || f.Shards != self.Shards:
			return fmt.Errorf("%s has --expect %d --shards %d, and this node %d and %d; make them the same", name, f.Expect, f.Shards, self.Expect, self.Shards)
		case names[name]:
			return fmt.Errorf("two nodes are named %q; give each its own --name", name)
		case (f.Member.Zone == "") != (self.Member.Zone == ""):
			return fmt.Errorf("only one of %s and this node has a --zone; give one to all nodes or to none", name)
		case !f.Member.ReadOnly:
			voters++
		}
		names[f.Member.Name] = true
	}
	if voters == 0 {
		return Refusal("a new cluster needs a node without --read-only")
	}
	return nil
}

// draft returns the new cluster's first state, and its admin key if one had to be made.
func (e *Enroller) draft(founders []*pb.Introduction) (f *pb.Founding, adminKey string) {
	now := time.Now().UnixMilli()
	f = &pb.Founding{
		Cluster: &pb.Cluster{Id: auth.Random(8), Shards: uint32(e.cfg.Shards), CodeKey: auth.RandomBytes(link.CodeKeySize), VisitorKey: auth.RandomBytes(16)},
		Admin:   &pb.User{Alias: auth.FirstAdmin, Role: pb.Role_ROLE_ADMIN, CreatedAt: now},
	}
	addKey := func(hash []byte) {
		if !slices.ContainsFunc(f.Keys, func(k *pb.Key) bool { return bytes.Equal(k.Hash, hash) }) {
			f.Keys = append(f.Keys, &pb.Key{Hash: hash, User: auth.FirstAdmin, Name: "first", CreatedAt: now})
		}
	}
	for _, founder := range founders {
		m := founder.Member.CloneVT()
		m.Zone = cmp.Or(m.Zone, fsm.DefaultZone)
		f.Cluster.Members = append(f.Cluster.Members, m)
		if len(founder.AdminKeyHash) > 0 {
			addKey(founder.AdminKeyHash)
		}
	}
	if len(f.Keys) == 0 {
		adminKey = auth.NewKey()
		hash := auth.HashKey(adminKey)
		addKey(hash[:])
	}
	slices.SortFunc(f.Cluster.Members, func(a, b *pb.Member) int { return cmp.Compare(a.Name, b.Name) })
	f.Cluster.Placement = ring.Place(f.Cluster)
	return f, adminKey
}

// beginProposing binds this node to its own founding. That need not be on
// disk: a proposer that has forgotten one never commits it.
func (e *Enroller) beginProposing(f *pb.Founding) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.cfg.Dir.Identity().Founding != nil {
		return errBound
	}
	e.proposing = f
	return nil
}

func (e *Enroller) endProposing() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.proposing = nil
}

// accept binds this node to another's founding.
func (e *Enroller) accept(f *pb.Founding, adminKey string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if id := e.cfg.Dir.Identity(); id.Cluster != "" || id.Founding != nil || e.proposing != nil || !e.isFounder(f) {
		return errBound
	}
	if err := e.leaveAdminKey(adminKey); err != nil {
		return err
	}
	return e.cfg.Dir.Update(func(id *pb.Identity) { id.Founding = f })
}

func (e *Enroller) leaveAdminKey(key string) error {
	if key == "" {
		return nil
	}
	e.cfg.Log.Info("the first admin's API key is in a file", "path", e.cfg.Dir.Path(datadir.AdminKey))
	return e.cfg.Dir.Write(datadir.AdminKey, []byte(key+"\n"))
}

// awaitProposer lets go of a founding once its proposer is known to have given it up.
func (e *Enroller) awaitProposer(bound *pb.Founding, s survey) error {
	proposer := slices.MinFunc(bound.Cluster.Members, func(a, b *pb.Member) int { return cmp.Compare(a.Id, b.Id) })
	for _, other := range s.met {
		gone := other.Member.Id == proposer.Id || other.Member.Address == proposer.Address
		// A survey that began before the proposal arrived says nothing about it.
		if gone && s.bound == bound && other.Founding.GetCluster().GetId() != bound.Cluster.Id {
			return e.record(func(id *pb.Identity) { id.Founding = nil })
		}
	}
	return fmt.Errorf("%s, at %s, is forming the cluster", proposer.Name, proposer.Address)
}
