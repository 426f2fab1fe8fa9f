package node

import (
	"hopring/ring"
)

// checkDisk stops the node taking writes while its disk is short.
func (n *Node) checkDisk() {
	free, err := n.dir.Free()
	if err != nil {
		return // Storage itself reports a disk that has failed.
	}
	n.diskFree.Store(free)
	// A margin for coming back, so that the node does not flap.
	full := free < n.cfg.MinFree || n.diskFull.Load() && free < n.cfg.MinFree+n.cfg.MinFree/8
	if n.diskFull.Swap(full) == full {
		return
	}
	n.host.SetDiskFull(full)
	if !full {
		n.cfg.Log.Info("the disk has room again; taking writes", "free_bytes", free)
		return
	}
	n.cfg.Log.Error("short of disk; refusing writes, still redirecting", "free_bytes", free, "min_free_bytes", n.cfg.MinFree)
	// Its replicas stop following their leaders, so what was read from them can go stale.
	for shard := range ring.Group(ring.Slots) {
		n.resolver.ShardReplaced(shard)
	}
}
