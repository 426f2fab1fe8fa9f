package group

import (
	"slices"

	"github.com/hashicorp/raft"
)

const (
	recentEntries = 64
	// recentSize keeps out full batches, which would hold megabytes for each shard.
	recentSize = 64 << 10
)

// recent spares the disk the reads of small entries that were just written.
type recent struct {
	*raft.LogCache
	log raft.LogStore
}

func newRecent(log raft.LogStore) (recent, error) {
	cache, err := raft.NewLogCache(recentEntries, log)
	return recent{cache, log}, err
}

// StoreLogs can pass the cache by, since Raft replaces an entry only after a DeleteRange, which empties that.
func (r recent) StoreLogs(logs []*raft.Log) error {
	if slices.ContainsFunc(logs, func(l *raft.Log) bool { return len(l.Data) > recentSize }) {
		return r.log.StoreLogs(logs)
	}
	return r.LogCache.StoreLogs(logs)
}
