package fsm

import (
	"slices"

	"hopring/internal/link"
	"hopring/internal/pb"
)

// Users cannot take all the room, so that an admin's import always has some.
const maxAdopted, maxAdoptedByUsers = 1000, 100

func setDomain(t *txn, set *pb.SetDomain) *pb.Result {
	given, cluster := set.Domain, &pb.Cluster{}
	d := &pb.Domain{Name: given.Name}
	// The default domain is always there.
	exists := t.get(rowDomain, []byte(d.Name), d) || d.Name == ""
	switch t.get(rowCluster, nil, cluster); {
	case set.Create && exists:
		return refuse("name: this domain is registered already")
	case !set.Create && !exists:
		return refuse("the domain has just been removed")
	case set.Create && slices.Contains(cluster.Adopted, d.Name):
		return refuse("name: links of %s were imported into the default domain, and registering it would hide them; if that does no harm, run `hopring domains remove %[1]s` first", d.Name)
	case set.Create && isDefaultHost(cluster, d.Name):
		return refuse("name: %s is the host of base_url, where the default domain's links answer", d.Name)
	}
	if err := t.cede(d.Name); err != nil {
		return refuse("name: %v", err)
	}
	d.Root, d.NotFound, d.Expired = merge(d.Root, given.Root), merge(d.NotFound, given.NotFound), merge(d.Expired, given.Expired)
	t.put(rowDomain, []byte(d.Name), d)
	return done
}

func (t *txn) deleteDomain(c *pb.Cluster, name string) *pb.Result {
	t.delete(rowDomain, []byte(name))
	c.Adopted = slices.DeleteFunc(c.Adopted, func(host string) bool { return host == name })
	return done
}

// adoptHosts passes over a host that is registered, whose rows were sent to the default domain on purpose.
func (t *txn) adoptHosts(c *pb.Cluster, a *pb.AdoptHosts) *pb.Result {
	for _, host := range a.Hosts {
		if !isDefaultHost(c, host) && !t.get(rowDomain, []byte(host), &pb.Domain{}) {
			c.Adopted = append(c.Adopted, host)
		}
	}
	if len(c.Adopted) > maxAdopted || len(c.Adopted) > maxAdoptedByUsers && !a.Admin {
		return refuse("the default domain has too many imported hosts; an admin can free one with `hopring domains remove`")
	}
	return done
}

// isDefaultHost reports whether the default domain's links are known to answer on a host.
func isDefaultHost(c *pb.Cluster, host string) bool {
	return slices.Contains(c.Adopted, host) || host == link.Host(c.Settings["base_url"])
}

// IsDefaultHost reports whether the default domain's links are known to answer on a host.
func (v *View) IsDefaultHost(host string) bool { return isDefaultHost(v.Cluster, host) }

func merge(old, given *pb.Target) *pb.Target {
	switch {
	case given == nil:
		return old
	case given.Url == "":
		return nil
	}
	return given
}

func changeBlocklist(t *txn, change *pb.ChangeBlocklist) *pb.Result {
	for _, host := range change.Remove {
		t.delete(rowBlocked, []byte(host))
	}
	for _, host := range change.Add {
		t.set(rowBlocked, []byte(host), nil)
	}
	return done
}
