package fsm

import (
	"hopring/internal/pb"
)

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
