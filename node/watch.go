package node

import (
	"cmp"
	"slices"
	"time"

	"hopring/internal/gossip"
	"hopring/internal/pb"
)

const (
	watchEvery = 200 * time.Millisecond
	// newsAfter keeps a node that restarts or stalls for a moment out of the log.
	newsAfter = 3 * time.Second
)

// watch keeps the network pointed at the members, and notices what happens to them and to the disk.
func (n *Node) watch() {
	reported, forgotten := map[string]bool{}, 0
	for round := 0; ; round++ {
		changed := *n.viewChanged.Load()
		if view := n.control.View(); view != nil {
			for _, m := range view.Cluster.Members {
				n.watchMember(m, reported)
			}
			for _, id := range view.Cluster.Removed[forgotten:] {
				if forgotten++; id == n.id {
					n.wasRemoved()
				}
				n.network.Forget(id)
				n.downSince.Delete(id)
			}
		}
		if round%2 == 0 {
			n.checkDisk()
		}
		if !n.pause(watchEvery, changed) {
			return
		}
	}
}

func (n *Node) watchMember(m *pb.Member, reported map[string]bool) {
	address, heardOf := n.gossip.Find(m.Id)
	n.network.Want(m.Id, cmp.Or(address, m.Address))
	// Gossip asks third parties, so a node that only this one cannot reach is not down.
	if heardOf || n.network.Reachable(m.Id) {
		if n.downSince.Delete(m.Id); reported[m.Id] {
			n.cfg.Log.Info("a node is back", "node", m.Name)
		}
		delete(reported, m.Id)
		return
	}
	n.downSince.LoadOrStore(m.Id, time.Now())
	if !reported[m.Id] && n.downFor(m.Id) > newsAfter {
		reported[m.Id] = true
		n.cfg.Log.Warn("a node is down", "node", m.Name, "address", n.network.Address(m.Id))
	}
}

// downFor returns how long a member has been out of touch, or zero.
func (n *Node) downFor(node string) time.Duration {
	stored, _ := n.downSince.Load(node)
	if since, down := stored.(time.Time); down {
		return max(time.Since(since), 1)
	}
	return 0
}

// missing lists where gossip should look for the members that it has lost.
func (n *Node) missing(g *gossip.Gossip) []string {
	view := n.control.View()
	if view == nil {
		return n.cfg.Join
	}
	var addresses []string
	for _, m := range view.Cluster.Members {
		if _, alive := g.Find(m.Id); !alive {
			addresses = append(addresses, cmp.Or(n.network.Address(m.Id), m.Address))
		}
	}
	if len(addresses) == 0 {
		return nil
	}
	// If every address has changed, only --join knows the way.
	return slices.Compact(slices.Sorted(slices.Values(append(addresses, n.cfg.Join...))))
}
