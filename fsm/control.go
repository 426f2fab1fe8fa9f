package fsm

import (
	"fmt"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/ring"
)

// Control is the state machine that holds what the whole cluster must agree on.
type Control struct {
	Machine
	view     atomic.Pointer[View]
	onChange func()
}

// Control opens the control machine, which may be empty. onChange is called after each new view and must not block.
func (s *Store) Control(onChange func()) (*Control, error) {
	c := &Control{onChange: onChange}
	return c, c.open(s, ring.Control, c)
}

// View returns the present state, which never changes, or nil if there is none yet.
func (c *Control) View() *View { return c.view.Load() }

func (c *Control) changed(t *txn, _ uint64) error {
	view, err := nextView(c.View(), c.read(), t)
	if err == nil && view != c.View() {
		c.view.Store(view)
		c.onChange()
	}
	return err
}

func foundControl(t *txn, f *pb.Founding) {
	t.putCluster(f.Cluster)
	t.putData(&pb.ControlData{Keys: f.Keys, Users: []*pb.User{f.Admin}})
}

func (c *Control) run(t *txn, command *pb.Command) *pb.Result {
	switch op := command.Op.(type) {
	case *pb.Command_LeaseIds:
		return editCluster(t, op.LeaseIds, leaseIDs)
	case *pb.Command_AddMember:
		return editCluster(t, op.AddMember, addMember)
	case *pb.Command_DescribeMember:
		return editCluster(t, op.DescribeMember, describeMember)
	case *pb.Command_MarkDead:
		return editCluster(t, op.MarkDead, markDead)
	case *pb.Command_Leave:
		return editCluster(t, op.Leave, leave)
	case *pb.Command_Expel:
		return editCluster(t, op.Expel, expel)
	case *pb.Command_Place:
		return editCluster(t, op.Place, place)
	case *pb.Command_SetSetting:
		return editCluster(t, op.SetSetting, t.setSetting)
	case *pb.Command_Restore:
		return editCluster(t, op.Restore, t.restore)
	case *pb.Command_CreateUser:
		return createUser(t, op.CreateUser)
	case *pb.Command_UpdateUser:
		return updateUser(t, op.UpdateUser)
	case *pb.Command_CreateKey:
		return createKey(t, op.CreateKey)
	case *pb.Command_RevokeKey:
		return revokeKey(t, op.RevokeKey)
	case *pb.Command_Recover:
		return recoverAdmin(t, op.Recover)
	case *pb.Command_SetDomain:
		return setDomain(t, op.SetDomain)
	case *pb.Command_DeleteDomain:
		return editCluster(t, op.DeleteDomain, t.deleteDomain)
	case *pb.Command_AdoptHosts:
		return editCluster(t, op.AdoptHosts, t.adoptHosts)
	case *pb.Command_ChangeBlocklist:
		return changeBlocklist(t, op.ChangeBlocklist)
	case *pb.Command_Vanity:
		return changeVanity(t, op.Vanity)
	}
	return nil
}

// editCluster lets a rule change the cluster row, and keeps the change unless the rule refuses.
func editCluster[C any](t *txn, command C, rule func(*pb.Cluster, C) *pb.Result) *pb.Result {
	cluster := &pb.Cluster{}
	t.get(rowCluster, nil, cluster)
	result := rule(cluster, command)
	if result.Outcome == pb.Outcome_OUTCOME_DONE {
		t.putCluster(cluster)
	}
	return result
}

// putCluster sorts the settings, which the quicker encoder does not, so that replicas are equal byte for byte.
func (t *txn) putCluster(c *pb.Cluster) {
	value, err := proto.MarshalOptions{Deterministic: true}.Marshal(c)
	t.fail(err)
	t.set(rowCluster, nil, value)
}

func refuse(format string, args ...any) *pb.Result {
	return &pb.Result{Outcome: pb.Outcome_OUTCOME_REFUSED, Reason: fmt.Sprintf(format, args...)}
}

func leaseIDs(c *pb.Cluster, lease *pb.LeaseIDs) *pb.Result {
	if lease.Count > link.IDs-c.NextId {
		return refuse("every generated code has been used; give a custom_alias")
	}
	c.NextId += lease.Count
	return &pb.Result{FirstId: c.NextId - lease.Count}
}

func (t *txn) setSetting(c *pb.Cluster, s *pb.SetSetting) *pb.Result {
	if host := link.Host(s.GetValue()); s.Name == "base_url" && host != "" {
		if t.get(rowDomain, []byte(host), &pb.Domain{}) {
			return refuse("base_url: %s is a registered domain with codes of its own, so the default domain's links would not answer there", host)
		}
		if err := t.cede(host); err != nil {
			return refuse("base_url: %v", err)
		}
	}
	if c.Settings == nil {
		c.Settings = map[string]string{}
	}
	if delete(c.Settings, s.Name); s.Value != nil {
		c.Settings[s.Name] = *s.Value
	}
	return done
}
