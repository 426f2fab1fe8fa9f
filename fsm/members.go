package fsm

import (
	"slices"

	"hopring/internal/pb"
)

// DefaultZone is the zone of a node that was given none.
const DefaultZone = "default"

func findMember(c *pb.Cluster, match func(*pb.Member) bool) *pb.Member {
	if i := slices.IndexFunc(c.Members, match); i >= 0 {
		return c.Members[i]
	}
	return nil
}

func memberWithID(c *pb.Cluster, id string) *pb.Member {
	return findMember(c, func(m *pb.Member) bool { return m.Id == id })
}

func memberNamed(c *pb.Cluster, name string) *pb.Member {
	return findMember(c, func(m *pb.Member) bool { return m.Name == name })
}

func canVote(m *pb.Member) bool { return !m.ReadOnly && !m.Leaving }

func addMember(c *pb.Cluster, add *pb.AddMember) *pb.Result {
	m := add.Member
	if memberWithID(c, m.Id) != nil {
		return done
	}
	if slices.Contains(c.Removed, m.Id) {
		return refuse("this node was removed from the cluster; start it on an empty folder")
	}
	if m.Zone == "" {
		if other := findMember(c, func(o *pb.Member) bool { return o.Zone != DefaultZone }); other != nil {
			return refuse("this cluster has named zones (%s is in %q); say which this node is in with --zone", other.Name, other.Zone)
		}
		m.Zone = DefaultZone
	}
	if old := memberNamed(c, m.Name); old != nil {
		if old.Id != add.Replaces {
			return refuse("a running node is named %q already; give this one another --name", m.Name)
		}
		old.Name, old.Leaving = old.Name+"~"+old.Id[:4], true
	}
	c.Members = append(c.Members, m)
	return newRoster(c)
}

// newRoster ends a change that calls for a new placement.
func newRoster(c *pb.Cluster) *pb.Result {
	if findMember(c, canVote) == nil {
		return refuse("that would leave no node that can vote; one must stay, without --read-only")
	}
	c.Roster++
	return done
}

func describeMember(c *pb.Cluster, d *pb.Member) *pb.Result {
	m := memberWithID(c, d.Id)
	if m == nil {
		return refuse("this node is no member")
	}
	if other := memberNamed(c, d.Name); other != nil && other != m {
		return refuse("another node is named %q; give this one another --name", d.Name)
	}
	m.Name, m.Address = d.Name, d.Address
	if m.Zone == d.Zone && m.ReadOnly == d.ReadOnly {
		return done
	}
	m.Zone, m.ReadOnly = d.Zone, d.ReadOnly
	return newRoster(c)
}

func markDead(c *pb.Cluster, mark *pb.MarkDead) *pb.Result {
	for _, m := range c.Members {
		if slices.Contains(mark.Nodes, m.Id) {
			m.Dead = mark.Dead
		}
	}
	return newRoster(c)
}

func leave(c *pb.Cluster, l *pb.Leave) *pb.Result {
	m := memberWithID(c, l.Node)
	if m == nil || l.Roster != c.Roster {
		return refuse("the members changed while the removal was being checked; run it again")
	}
	m.Leaving = true
	return newRoster(c)
}

func expel(c *pb.Cluster, id string) *pb.Result {
	m := memberWithID(c, id)
	if m == nil || !m.Leaving {
		return refuse("the node is not leaving")
	}
	c.Members = slices.DeleteFunc(c.Members, func(o *pb.Member) bool { return o == m })
	c.Removed, c.RemovedNames = append(c.Removed, id), append(c.RemovedNames, m.Name)
	return newRoster(c)
}

func place(c *pb.Cluster, p *pb.Placement) *pb.Result {
	if p.Roster != c.Roster || p.Version != c.Placement.Version+1 {
		return refuse("the placement is for other members")
	}
	c.Placement = p
	return done
}
