package wire

// The states of a node.
const (
	Alive   = "alive"
	Dead    = "dead"
	Leaving = "leaving"
)

// Status is the cluster as one node sees it. Nodes are given by name.
type Status struct {
	Settled   bool      `json:"settled" doc:"Every group has its leader and its replicas, caught up."`
	Writable  bool      `json:"writable" doc:"Every group can take writes. If not, the figures for the others may be stale."`
	Placement uint64    `json:"placement" doc:"The version of the placement."`
	Nodes     []Node    `json:"nodes" nullable:"false"`
	Control   Group     `json:"control"`
	Shards    []Shard   `json:"shards" nullable:"false"`
	Links     uint64    `json:"links"`
	Tolerates Tolerates `json:"tolerates"`
	Summary   []string  `json:"summary" nullable:"false" doc:"What is going on and what the cluster can survive, in plain words."`
}

// Node is one member.
type Node struct {
	Name        string  `json:"name"`
	Zone        string  `json:"zone"`
	State       string  `json:"state" enum:"alive,dead,leaving"`
	Address     string  `json:"address"`
	ReadOnly    bool    `json:"read_only"`
	Shards      int     `json:"shards" doc:"The shards that it holds."`
	Incoming    int     `json:"incoming" doc:"The shards that are being copied to it."`
	Leaders     int     `json:"leaders" doc:"The shards that it leads."`
	Lag         *uint64 `json:"lag" doc:"Log entries behind on its worst shard; null if unknown."`
	DownSeconds int64   `json:"down_seconds,omitempty"`
	DiskFree    uint64  `json:"disk_free" doc:"In bytes."`
}

// Group is a Raft group.
type Group struct {
	Leader  string   `json:"leader" doc:"Empty if there is none."`
	Voters  []string `json:"voters" nullable:"false"`
	Readers []string `json:"readers" nullable:"false"`
}

// Shard is a group that holds links.
type Shard struct {
	ID int `json:"id"`
	Group
	Links    uint64   `json:"links"`
	Incoming []string `json:"incoming" nullable:"false" doc:"The nodes that it is being copied to."`
	Outgoing []string `json:"outgoing" nullable:"false" doc:"The nodes that it is moving away from."`
}

// Tolerates is how many nodes, or else how many zones, may fail now without stopping any write.
type Tolerates struct {
	Nodes int `json:"nodes"`
	Zones int `json:"zones"`
}

// Removal is what removing a node takes.
type Removal struct {
	Node  string `json:"node"`
	Moves []Move `json:"moves" nullable:"false"`
	// Copies is how many voting copies each shard has afterwards.
	Copies int `json:"copies"`
}

// Move is a replica that goes to another node.
type Move struct {
	Shard int    `json:"shard"`
	From  string `json:"from"`
	To    string `json:"to" doc:"Empty if the copy is given up."`
}

// ControlGroup names the control group where a shard would be given by its number.
const ControlGroup = "control"

// Verification is a group's replicas, compared at one point in its log.
type Verification struct {
	Group  string `json:"group"`
	Index  uint64 `json:"index" doc:"The log entry after which they were compared."`
	Equal  bool   `json:"equal" doc:"Every replica answered, with the same checksum."`
	Copies []Copy `json:"copies" nullable:"false"`
}

// Differs reports whether two of the replicas that answered have different checksums.
func (v *Verification) Differs() bool {
	checksums := map[string]bool{}
	for _, c := range v.Copies {
		if c.Failure == "" {
			checksums[c.Checksum] = true
		}
	}
	return len(checksums) > 1
}

// Copy is one replica's part in a verification.
type Copy struct {
	Node     string `json:"node"`
	Checksum string `json:"checksum,omitempty" doc:"SHA-256 of all its rows."`
	Links    uint64 `json:"links"`
	Failure  string `json:"failure,omitempty" doc:"Why there is no checksum."`
}

// Setting is one live setting.
type Setting struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	Default string `json:"default"`
	Help    string `json:"help"`
}

// SetSetting changes a setting.
type SetSetting struct {
	Value *string `json:"value" doc:"A list is comma-separated. Null puts the default back."`
}

// Restore is the state of a restore.
type Restore struct {
	Checksum string `json:"checksum" pattern:"^[0-9a-f]{64}$" doc:"The backup's checksum."`
	Done     bool   `json:"done,omitempty" readOnly:"true" doc:"This backup has been restored already."`
}

// BackupOptions are for a cluster that has lost nodes for good.
type BackupOptions struct {
	Stale   bool `query:"stale" doc:"Where a group has no leader, take its freshest surviving copy."`
	Partial bool `query:"partial" doc:"Like stale, and leave out the shards that have no surviving copy."`
}

// These list the groups of a backup that had no leader, and the shards that it leaves out.
const (
	HeaderUnconfirmed = "Hopring-Unconfirmed"
	HeaderLeftOut     = "Hopring-Left-Out"
)
