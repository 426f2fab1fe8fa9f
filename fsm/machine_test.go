package fsm

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/storage"
	"hopring/ring"
)

// fixture is a shard that a test applies batches to.
type fixture struct {
	t *testing.T
	*Shard
	sequence uint64
}

type noWatcher struct{}

func (noWatcher) LinksChanged([]byte)      {}
func (noWatcher) ShardReplaced(ring.Group) {}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T, fs vfs.FS) *fixture {
	store, err := Open("state", storage.Env{FS: fs, Log: slog.Default(), Fatal: func(err error) { panic(err) }})
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	shard, err := store.Shard(3, noWatcher{})
	check(t, err)
	return &fixture{t: t, Shard: shard}
}

func (f *fixture) send(b *pb.Batch) *pb.Answer {
	encoded, err := b.MarshalVT()
	check(f.t, err)
	return f.Apply([]Entry{{Index: f.Applied().Index + 1, Term: 1, Batch: encoded}})[0]
}

func (f *fixture) do(command *pb.Command) *pb.Result {
	f.sequence++
	return f.send(&pb.Batch{Sender: "test", Sequence: f.sequence, Floor: f.sequence, Commands: []*pb.Command{command}}).Results[0]
}

func (f *fixture) clicks(code string) uint64 {
	reply, err := f.Lookup(&pb.LookupRequest{Key: link.Key("", code), WithClicks: true})
	check(f.t, err)
	return reply.Clicks[0]
}

func (f *fixture) dump() []byte { return dump(f.t, &f.Machine) }

func dump(t *testing.T, m *Machine) []byte {
	snapshot, err := m.Snapshot()
	check(t, err)
	defer snapshot.Close()
	var rows bytes.Buffer
	check(t, snapshot.Stream(&rows))
	return rows.Bytes()
}

func create(l *pb.Link) *pb.Command {
	return &pb.Command{Op: &pb.Command_CreateLink{CreateLink: &pb.CreateLink{Key: link.Key("", l.Code), Link: l, Admin: l.Owner == "admin"}}}
}

func remove(code, user string) *pb.Command {
	return &pb.Command{Op: &pb.Command_DeleteLink{DeleteLink: &pb.DeleteLink{
		Subject: &pb.Subject{Key: link.Key("", code), Code: code, Caller: &pb.Caller{User: user}},
	}}}
}

func click(code string, nonce uint32) *pb.Command {
	return &pb.Command{Op: &pb.Command_AddClicks{AddClicks: &pb.AddClicks{Clicks: []*pb.Clicks{{Key: link.Key("", code), Nonce: nonce, Owner: "one", Days: []*pb.Day{{Day: 100, Clicks: 1}}}}}}}
}

func TestABatchTakesEffectOnce(t *testing.T) {
	f := newFixture(t, vfs.NewMem())
	f.do(create(&pb.Link{Code: "a"}))
	for i, step := range []struct {
		boot, sequence, floor uint64
		clicks                uint64
		stale                 bool
	}{
		{1, 2, 1, 1, false}, {1, 1, 1, 2, false}, {1, 2, 1, 2, false}, // out of order, and again
		{1, 4, 4, 3, false}, {1, 3, 1, 3, true}, {1, 2, 1, 3, true}, // given up on, and forgotten
		{2, 1, 1, 4, false}, {1, 5, 5, 4, true}, // from before a restart
	} {
		answer := f.send(&pb.Batch{Sender: "n", Boot: step.boot, Sequence: step.sequence, Floor: step.floor, Commands: []*pb.Command{click("a", 0)}})
		if got := f.clicks("a"); got != step.clicks || answer.Stale != step.stale {
			t.Errorf("step %d: %d clicks, and the answer %v", i, got, answer)
		}
	}
}

func TestWhoMayHaveACode(t *testing.T) {
	f := newFixture(t, vfs.NewMem())
	for i, step := range []struct {
		command *pb.Command
		want    pb.Outcome
	}{
		{create(&pb.Link{Code: "Abc", Owner: "one"}), pb.Outcome_OUTCOME_DONE},
		{create(&pb.Link{Code: "aBC", Owner: "one"}), pb.Outcome_OUTCOME_TAKEN},
		{remove("abc", "one"), pb.Outcome_OUTCOME_NOT_FOUND},
		{remove("Abc", "two"), pb.Outcome_OUTCOME_NOT_OWNER},
		{remove("Abc", "one"), pb.Outcome_OUTCOME_DONE},
		{create(&pb.Link{Code: "Abc", Owner: "one"}), pb.Outcome_OUTCOME_TAKEN},
		{create(&pb.Link{Code: "abc", Owner: "two", Custom: true}), pb.Outcome_OUTCOME_TAKEN},
		{create(&pb.Link{Code: "abc", Owner: "one", Custom: true}), pb.Outcome_OUTCOME_DONE},
		{remove("ABC", "one"), pb.Outcome_OUTCOME_DONE},
		{create(&pb.Link{Code: "abc", Owner: "admin", Custom: true}), pb.Outcome_OUTCOME_DONE},
		{create(&pb.Link{Code: "p1", Owner: "one", Url: "u", Reusable: true}), pb.Outcome_OUTCOME_DONE},
		{create(&pb.Link{Code: "p2", Owner: "two", Url: "u", Reusable: true}), pb.Outcome_OUTCOME_DONE},
		{create(&pb.Link{Code: "p3", Owner: "one", Url: "u", Reusable: true}), pb.Outcome_OUTCOME_REUSED},
	} {
		if got := f.do(step.command).Outcome; got != step.want {
			t.Errorf("step %d: got %v, want %v", i, got, step.want)
		}
	}
	if links := f.Applied().Links; links != 3 {
		t.Errorf("it counts %d links", links)
	}
}

func TestASnapshotReplacesTheStateWholeOrNotAtAll(t *testing.T) {
	source := newFixture(t, vfs.NewMem())
	for i := range 500 {
		source.do(create(&pb.Link{Code: fmt.Sprint("s", i), Url: "https://example.com/"}))
	}
	sent := &pb.Batch{Sender: "n", Sequence: 1, Commands: []*pb.Command{click("s1", 0)}}
	source.send(sent)
	rows := source.dump()

	fs := vfs.NewCrashableMem()
	target := newFixture(t, fs)
	target.do(create(&pb.Link{Code: "stale"}))
	before := target.dump()
	if _, err := target.Stage(bytes.NewReader(rows[:len(rows)-1])); err == nil {
		t.Error("a snapshot that was cut short was taken")
	}
	staged, err := target.Stage(bytes.NewReader(rows))
	if check(t, err); !bytes.Equal(target.dump(), before) {
		t.Error("staging changed the state")
	}
	check(t, staged.Install())
	revived := newFixture(t, fs.CrashClone(vfs.CrashCloneCfg{}))
	if !bytes.Equal(revived.dump(), rows) || !target.Applied().EqualVT(source.Applied()) {
		t.Error("after power loss, the state is not the snapshot")
	}
	if revived.send(sent); revived.clicks("s1") != 1 {
		t.Error("the snapshot forgot which batches had been applied")
	}

	check(t, target.Drop())
	if _, err := target.Lookup(&pb.LookupRequest{Key: link.Key("", "s1")}); !errors.Is(err, ErrNoState) || newFixture(t, fs.CrashClone(vfs.CrashCloneCfg{})).Applied().Index != 0 {
		t.Errorf("after a drop: %v", err)
	}
}

func TestNewerCommandsStopTheMachine(t *testing.T) {
	for name, b := range map[string]*pb.Batch{"format": {Format: Format + 1}, "command": {Commands: []*pb.Command{create(&pb.Link{Code: "a"}), {}}}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, vfs.NewMem())
			before := f.dump()
			defer func() {
				if err, _ := recover().(error); !errors.Is(err, errNewer) || !bytes.Equal(f.dump(), before) {
					t.Errorf("got %v", err)
				}
			}()
			f.send(b)
		})
	}
}

func TestTheFilterNeverHidesALink(t *testing.T) {
	f := newFixture(t, vfs.NewMem())
	const perBatch, batches = 1000, 3 * minFilter / 2 / 1000
	send := func(batch int) {
		var commands []*pb.Command
		for i := range perBatch {
			commands = append(commands, create(&pb.Link{Code: fmt.Sprint(batch, "-", i)}))
		}
		f.sequence++
		f.send(&pb.Batch{Sequence: f.sequence, Floor: f.sequence, Commands: commands})
	}
	// It outgrows its first filter on the way, and the second is built while links arrive.
	for batch := range batches {
		send(batch)
	}
	for !f.filter.whole.Load() {
		runtime.Gosched()
	}
	for batch := range batches {
		send(batch)
	}
	if f.Applied().Links != perBatch*batches || f.filter.capacity == minFilter || !f.filter.lacks(rowLinks, link.Key("", "other")) {
		t.Errorf("%d links, and a filter for %d", f.Applied().Links, f.filter.capacity)
	}
}

func TestAPurgeLeavesOnlyATrace(t *testing.T) {
	f := newFixture(t, vfs.NewMem())
	subject := &pb.Subject{Key: link.Key("", "a"), Code: "a", Caller: &pb.Caller{Admin: true}}
	f.do(create(&pb.Link{Code: "a", Owner: "one", Url: "u", Tags: []string{"t"}, Request: []byte("request"), ExpiresAt: 100}))
	f.do(click("a", 0))
	for i := range 30 {
		edit := &pb.Edit{Fields: []pb.Field{pb.Field_FIELD_TAGS}, Values: &pb.Link{Tags: []string{fmt.Sprint(i)}}}
		f.do(&pb.Command{Op: &pb.Command_UpdateLink{UpdateLink: &pb.UpdateLink{Subject: subject, Edit: edit}}})
	}
	rows := func() (counts [5]int) {
		for i, kind := range []byte{rowLinks, rowClicks, rowClaim, rowIndex, rowChange} {
			for range f.read().scan(kind, nil, nil) {
				counts[i]++
			}
		}
		return counts
	}
	for _, step := range []struct {
		before int64
		want   [5]int
	}{{100, [5]int{1, 1, 1, 5, 20}}, {101, [5]int{1, 0, 0, 0, 0}}} {
		f.do(&pb.Command{Op: &pb.Command_Purge{Purge: &pb.Purge{Links: []*pb.LinkID{{Key: subject.Key}}, Before: step.before}}})
		if got := rows(); got != step.want {
			t.Errorf("purging what expired before %d left the rows %v, want %v", step.before, got, step.want)
		}
	}
}

// all follows a scan's positions to its end, a few links at a time, and returns the codes.
func (f *fixture) all(t *testing.T, request *pb.ScanRequest) (codes string) {
	for request.Limit = 2; ; {
		reply, err := f.Scan(request)
		check(t, err)
		for _, found := range reply.Links {
			codes += found.Link.Code + " "
		}
		if request.After = reply.Reached; len(reply.Reached) == 0 {
			return codes
		}
	}
}

func TestADestinationsListHasPlainLinksAndOthersInOrder(t *testing.T) {
	f := newFixture(t, vfs.NewMem())
	for i, reusable := range []bool{true, false, true, true, false, false, true} {
		f.do(create(&pb.Link{Code: fmt.Sprint(i), Owner: fmt.Sprint("user", i), Url: "u", CreatedAt: int64(i + 1), Reusable: reusable}))
	}
	f.do(create(&pb.Link{Code: "other", Url: "v", Reusable: true}))
	// An edit takes the claim away, and must leave the link in the list.
	f.do(&pb.Command{Op: &pb.Command_UpdateLink{UpdateLink: &pb.UpdateLink{
		Subject: &pb.Subject{Key: link.Key("", "2"), Code: "2", Caller: &pb.Caller{Admin: true}},
		Edit:    &pb.Edit{Fields: []pb.Field{pb.Field_FIELD_TITLE}, Values: &pb.Link{Title: "t"}},
	}}})
	if got := f.all(t, &pb.ScanRequest{Filter: &pb.Filter{Url: "u"}}); got != "6 5 4 3 2 1 0 " {
		t.Errorf("got %s", got)
	}
}

func TestAScanInAnyOrderCanStopBetweenSpellings(t *testing.T) {
	f := newFixture(t, vfs.NewMem())
	for i, code := range []string{"AB", "b", "ab", "a", "Ab", "aB"} {
		command := create(&pb.Link{Code: code, Url: "u", Nonce: uint32(9 - i), Imported: true})
		command.GetCreateLink().Import = &pb.Import{}
		f.do(command)
	}
	if got := f.all(t, &pb.ScanRequest{Filter: &pb.Filter{}, AnyOrder: true}); got != "a aB Ab ab AB b " {
		t.Errorf("got %s", got)
	}
}
