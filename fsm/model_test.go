package fsm

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"hopring/internal/clicks"
	"hopring/internal/link"
	"hopring/internal/pb"
)

func oneOf[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func forSeeds(t *testing.T, test func(*testing.T, *rand.Rand)) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

// plainLink and plainShard say what a shard does, with no rows, indexes or summaries.
type plainLink struct {
	owner, url                string
	nonce                     uint32
	revision                  uint64
	expires                   int64
	maxVisits, visits, clicks uint64
	deleted                   bool
}

type plainShard struct {
	links map[string]*plainLink
	// gone holds the last link that was deleted under each code.
	gone map[string]*plainLink
}

func newPlainShard() plainShard { return plainShard{map[string]*plainLink{}, map[string]*plainLink{}} }

// draw makes up a command, carries it out on the model, and returns it with what it must come to.
func (m plainShard) draw(r *rand.Rand) (*pb.Command, pb.Outcome) {
	code, user, url := oneOf(r, "a", "A", "b", "c", "d", "e"), oneOf(r, "one", "one", "two", "admin"), fmt.Sprint("https://example.com/", r.Uint32())
	l := m.links[strings.ToLower(code)]
	live := l != nil && !l.deleted
	if l != nil && l.deleted {
		m.gone[strings.ToLower(code)] = l
	}
	id := &pb.LinkID{Key: link.Key("", code), Nonce: r.Uint32()}
	named := live && r.IntN(5) > 0
	if named {
		id.Nonce = l.nonce
	}
	subject, refusal := &pb.Subject{Key: id.Key, Code: code, Caller: &pb.Caller{User: user, Admin: user == "admin"}}, pb.Outcome_OUTCOME_DONE
	switch {
	case !live:
		refusal = pb.Outcome_OUTCOME_NOT_FOUND
	case user != l.owner && user != "admin":
		refusal = pb.Outcome_OUTCOME_NOT_OWNER
	case r.IntN(2) == 0:
		revision := l.revision - r.Uint64N(2)
		if subject.IfMatch = []string{link.ETag(&pb.Link{Nonce: id.Nonce, Revision: revision})}; !named || revision != l.revision {
			refusal = pb.Outcome_OUTCOME_CHANGED
		}
	}

	switch r.IntN(10) {
	case 0, 1:
		made := &plainLink{owner: user, url: url, nonce: r.Uint32(), expires: r.Int64N(10), maxVisits: r.Uint64N(3)}
		command := create(&pb.Link{Code: code, Custom: true, Owner: user, Url: url, Nonce: made.nonce, ExpiresAt: made.expires, MaxVisits: made.maxVisits,
			CreatedAt: r.Int64N(1 << 28), Tags: []string{oneOf(r, "x", "y")}})
		if live || l != nil && user != l.owner && user != "admin" {
			return command, pb.Outcome_OUTCOME_TAKEN
		}
		m.links[strings.ToLower(code)] = made
		return command, pb.Outcome_OUTCOME_DONE
	case 2, 3:
		if refusal == pb.Outcome_OUTCOME_DONE {
			l.url, l.revision = url, l.revision+1
		}
		edit := &pb.Edit{Fields: []pb.Field{pb.Field_FIELD_URL}, Values: &pb.Link{Url: url}}
		return &pb.Command{Op: &pb.Command_UpdateLink{UpdateLink: &pb.UpdateLink{Subject: subject, Edit: edit}}}, refusal
	case 4:
		if refusal == pb.Outcome_OUTCOME_DONE {
			l.deleted = true
		}
		return &pb.Command{Op: &pb.Command_DeleteLink{DeleteLink: &pb.DeleteLink{Subject: subject}}}, refusal
	case 5:
		command := &pb.Command{Op: &pb.Command_SpendVisit{SpendVisit: id}}
		if !named {
			return command, pb.Outcome_OUTCOME_NOT_FOUND
		}
		if l.maxVisits > 0 && l.visits == l.maxVisits {
			return command, pb.Outcome_OUTCOME_USED_UP
		}
		l.visits = min(l.visits+1, l.maxVisits)
		return command, pb.Outcome_OUTCOME_DONE
	case 6:
		before := r.Int64N(6)
		if named && l.expires != 0 && l.expires < before {
			l.deleted = true
		}
		return &pb.Command{Op: &pb.Command_Purge{Purge: &pb.Purge{Links: []*pb.LinkID{id}, Before: before}}}, pb.Outcome_OUTCOME_DONE
	}
	day, counts := &pb.Day{Day: 100 + r.Uint32N(4), Clicks: 1 + r.Uint64N(60)}, []clicks.Count{}
	for range day.Clicks {
		counts = append(counts, clicks.NewCount(clicks.Referrer, fmt.Sprint("site", r.IntN(400)), 1))
	}
	day.Counts = clicks.AppendCounts(nil, counts)
	if clicks.AddVisitors(day, []uint32{r.Uint32()}); named {
		l.clicks += day.Clicks
	}
	// Clicks name only a link that has been there.
	add := &pb.AddClicks{}
	if named {
		add.Clicks = []*pb.Clicks{{Key: id.Key, Nonce: l.nonce, Owner: l.owner, Days: []*pb.Day{day}}}
	} else if gone := m.gone[strings.ToLower(code)]; gone != nil {
		add.Clicks = []*pb.Clicks{{Key: id.Key, Nonce: gone.nonce, Owner: gone.owner, Days: []*pb.Day{day}}}
	}
	return &pb.Command{Op: &pb.Command_AddClicks{AddClicks: add}}, pb.Outcome_OUTCOME_DONE
}

// compare checks a shard's links, their count and their index against the model.
func (m plainShard) compare(t *testing.T, s *Shard) {
	t.Helper()
	want, got := map[string]plainLink{}, map[string]plainLink{}
	for code, l := range m.links {
		if !l.deleted {
			want[code] = *l
		}
	}
	reply, err := s.Scan(&pb.ScanRequest{Filter: &pb.Filter{}, Limit: 100})
	check(t, err)
	for _, found := range reply.Links {
		l := found.Link
		got[strings.ToLower(l.Code)] = plainLink{l.Owner, l.Url, l.Nonce, l.Revision, l.ExpiresAt, l.MaxVisits, l.Visits, found.Clicks, false}
	}
	// A late click must leave no tally behind for a link that has gone.
	for id := range s.read().scan(rowClicks, nil, nil) {
		if _, found := s.read().withID(splitClicksKey(id)); !found {
			t.Fatalf("%q has clicks and is no link", id)
		}
	}
	if !maps.Equal(got, want) || len(reply.Links) != len(want) || s.Applied().Links != uint64(len(want)) {
		t.Fatalf("the shard counts %d links and lists\n%+v\nthe model has\n%+v", s.Applied().Links, got, want)
	}
}

func TestAShardIsItsModel(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		f, model := newFixture(t, vfs.NewMem()), newPlainShard()
		for range 400 {
			command, want := model.draw(r)
			if got := f.do(command).Outcome; got != want {
				t.Fatalf("%v came to %v, want %v", command, got, want)
			}
			model.compare(t, f.Shard)
		}

		// A backup holds the same.
		restored := newFixture(t, vfs.NewMem())
		snapshot, err := f.Snapshot()
		check(t, err)
		defer snapshot.Close()
		check(t, snapshot.Export(1+r.IntN(2000), func(h *pb.Holdings) error {
			restored.do(&pb.Command{Op: &pb.Command_PutHoldings{PutHoldings: h}})
			return nil
		}))
		model.compare(t, restored.Shard)
	})
}

// plainControl says what the control machine does.
type plainControl struct {
	nextID                     uint64
	settings                   map[string]string
	disabled, domains, blocked map[string]bool
	// members maps each name to its ID.
	members map[string]string
}

func newPlainControl() *plainControl {
	return &plainControl{0, map[string]string{}, map[string]bool{"admin": false}, map[string]bool{}, map[string]bool{}, map[string]string{"n0": "first"}}
}

var founding = &pb.Founding{
	Cluster: &pb.Cluster{Shards: 1, Members: []*pb.Member{{Id: "first", Name: "n0", Zone: "a"}}, Placement: &pb.Placement{Control: &pb.Replicas{Voters: []string{"first"}}}},
	Admin:   &pb.User{Alias: "admin", Role: pb.Role_ROLE_ADMIN, PasswordHash: "hash"},
}

// draw makes up a command, carries it out on the model, and returns it with whether it must be taken and the first ID that it leases.
func (m *plainControl) draw(r *rand.Rand) (command *pb.Command, taken bool, firstID uint64) {
	alias, host, flag := oneOf(r, "admin", "ann", "bo", "cy"), oneOf(r, "a.example", "b.example", "c.example"), r.IntN(2) == 0
	_, known := m.disabled[alias]
	switch r.IntN(8) {
	case 0:
		count := oneOf(r, 1, 1<<20, uint64(link.IDs/3))
		if taken = m.nextID+count <= link.IDs; taken {
			firstID, m.nextID = m.nextID, m.nextID+count
		}
		return &pb.Command{Op: &pb.Command_LeaseIds{LeaseIds: &pb.LeaseIDs{Count: count}}}, taken, firstID
	case 1:
		set := &pb.SetSetting{Name: oneOf(r, "repair_after", "purge_after", "default_expiry", "session_length")}
		if delete(m.settings, set.Name); r.IntN(4) > 0 {
			set.Value = new(fmt.Sprint(1+r.IntN(9), "h"))
			m.settings[set.Name] = *set.Value
		}
		return &pb.Command{Op: &pb.Command_SetSetting{SetSetting: set}}, true, 0
	case 2:
		m.disabled[alias] = m.disabled[alias] && known
		return &pb.Command{Op: &pb.Command_CreateUser{CreateUser: &pb.User{Alias: alias}}}, !known, 0
	case 3:
		if taken = known && (alias != "admin" || !flag); taken {
			m.disabled[alias] = flag
		}
		return &pb.Command{Op: &pb.Command_UpdateUser{UpdateUser: &pb.UpdateUser{Alias: alias, Disabled: &flag}}}, taken, 0
	case 4:
		if taken = m.domains[host] != flag; taken {
			m.domains[host] = true
		}
		return &pb.Command{Op: &pb.Command_SetDomain{SetDomain: &pb.SetDomain{Domain: &pb.Domain{Name: host}, Create: flag}}}, taken, 0
	case 5:
		delete(m.domains, host)
		return &pb.Command{Op: &pb.Command_DeleteDomain{DeleteDomain: host}}, true, 0
	case 6:
		freed := oneOf(r, "a.example", "b.example")
		delete(m.blocked, freed)
		m.blocked[host] = true
		return &pb.Command{Op: &pb.Command_ChangeBlocklist{ChangeBlocklist: &pb.ChangeBlocklist{Add: []string{host}, Remove: []string{freed}}}}, true, 0
	}
	member := &pb.Member{Id: fmt.Sprint(r.Uint64()), Name: fmt.Sprint("n", r.IntN(20)), Zone: "a"}
	if taken = m.members[member.Name] == ""; taken {
		m.members[member.Name] = member.Id
	}
	return &pb.Command{Op: &pb.Command_AddMember{AddMember: &pb.AddMember{Member: member}}}, taken, 0
}

func describe(v *View) *plainControl {
	m := newPlainControl()
	m.nextID = v.Cluster.NextId
	maps.Copy(m.settings, v.Cluster.Settings)
	for _, u := range v.Users("", 100) {
		m.disabled[u.Alias] = u.Disabled
	}
	for _, d := range v.domains.Values() {
		m.domains[d.Name] = true
	}
	for _, host := range v.Blocklist("", 100) {
		m.blocked[host] = true
	}
	for _, member := range v.Cluster.Members {
		m.members[member.Name] = member.Id
	}
	return m
}

func openControl(t *testing.T, fs vfs.FS) *Control {
	control, err := newFixture(t, fs).store.Control(func() {})
	if check(t, err); control.View() == nil {
		check(t, control.Found(founding))
	}
	return control
}

func entry(t *testing.T, index uint64, b *pb.Batch) Entry {
	encoded, err := b.MarshalVT()
	check(t, err)
	return Entry{Index: index, Term: 1, Batch: encoded}
}

func TestTheControlMachineIsItsModel(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		control, model := openControl(t, vfs.NewMem()), newPlainControl()
		for i := range uint64(300) {
			old := control.View()
			was := fmt.Sprint(describe(old))
			command, taken, firstID := model.draw(r)
			result := control.Apply([]Entry{entry(t, i+2, &pb.Batch{Sequence: i, Floor: i, Commands: []*pb.Command{command}})})[0].Results[0]
			whole, err := readView(control.read())
			check(t, err)
			if (result.Outcome == pb.Outcome_OUTCOME_DONE) != taken || result.FirstId != firstID {
				t.Fatalf("%v came to %v", command, result)
			}
			if want := fmt.Sprint(model); fmt.Sprint(describe(control.View())) != want || fmt.Sprint(describe(whole)) != want || fmt.Sprint(describe(old)) != was {
				t.Fatalf("after %v the view is\n%v\nthe model is\n%v", command, describe(control.View()), want)
			}
		}
	})
}

// One replica takes a log entry by entry. The other takes it in runs, loses power, and is sent snapshots.
func TestTheSameLogGivesTheSameState(t *testing.T) {
	forSeeds(t, func(t *testing.T, r *rand.Rand) {
		shard, control := newPlainShard(), newPlainControl()
		draw := func() *pb.Command { command, _ := shard.draw(r); return command }
		open := func(fs vfs.FS) *Machine { return &newFixture(t, fs).Machine }
		if r.IntN(3) == 0 {
			draw = func() *pb.Command { command, _, _ := control.draw(r); return command }
			open = func(fs vfs.FS) *Machine { return &openControl(t, fs).Machine }
		}
		fs := vfs.NewCrashableMem()
		steady, other := open(vfs.NewMem()), open(fs)
		log := []Entry{{}, {Index: 1, Term: 1}}
		for range 30 {
			for range r.IntN(12) {
				index := uint64(len(log))
				b := &pb.Batch{Sender: oneOf(r, "x", "y"), Sequence: index, Floor: index - min(index, 5), Commands: []*pb.Command{draw(), draw(), draw()}}
				if log = append(log, entry(t, index, b)); r.IntN(5) == 0 {
					log = append(log, Entry{Index: index + 1, Term: 1, Batch: log[r.IntN(len(log))].Batch})
				}
			}
			mark := uint64(len(log))
			log = append(log, entry(t, mark, &pb.Batch{Sender: "verify", Sequence: mark, Floor: mark, Commands: []*pb.Command{{Op: &pb.Command_Digest{Digest: true}}}}),
				entry(t, mark+1, &pb.Batch{Sender: "x", Sequence: mark, Commands: []*pb.Command{draw()}}))
			switch r.IntN(6) {
			case 0:
				fs = fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50, RNG: r})
				other = open(fs)
			case 1:
				staged, err := other.Stage(bytes.NewReader(dump(t, steady)))
				check(t, err)
				check(t, staged.Install())
			}
			for e := range slices.Chunk(log[steady.Applied().Index+1:], 1) {
				steady.Apply(e)
			}
			for run := range slices.Chunk(log[1:], 1+r.IntN(40)) {
				other.Apply(run)
			}
			one, err1 := steady.Digest(t.Context(), mark)
			two, err2 := other.Digest(t.Context(), mark)
			if err1 != nil || err2 != nil || !one.EqualVT(two) || !bytes.Equal(dump(t, steady), dump(t, other)) {
				t.Fatalf("the replicas differ at entry %d: %v, %v", mark, err1, err2)
			}
		}
	})
}
