package vanity

import (
	"fmt"
	"strings"
	"testing"

	"hopring/internal/pb"
)

// desk applies commands as the control group does.
type desk struct {
	t     *testing.T
	state *pb.Vanity
	files map[string]*pb.VanityFile
	now   int64
}

func newDesk(t *testing.T) *desk {
	d := &desk{t: t, state: &pb.Vanity{}, files: map[string]*pb.VanityFile{}, now: 1}
	for _, name := range []string{"int", "prod"} {
		d.do(name, "", &pb.Configure{Domain: new(name + ".example"), Target: new("https://example.org")})
	}
	return d
}

// do applies an operation, whose refusal or cancellations must say want.
func (d *desk) do(environment, want string, op any) {
	d.t.Helper()
	c := &pb.VanityCommand{Environment: environment, At: d.now}
	switch op := op.(type) {
	case *pb.Configure:
		c.Op = &pb.VanityCommand_Configure{Configure: op}
	case *pb.VanityFile:
		c.Op = &pb.VanityCommand_Push{Push: op}
	case *pb.Promote:
		c.Op = &pb.VanityCommand_Promote{Promote: op}
	case *pb.Fetched:
		op.Url, op.Seen = "http://source", Environment(d.state, environment).Seen
		c.Op = &pb.VanityCommand_Fetched{Fetched: op}
	case int:
		c.Op = &pb.VanityCommand_Rollback{Rollback: uint64(op)}
	case *pb.VanityCommand:
		c.Op = op.Op
	}
	next := d.state.CloneVT()
	outcome, err := Apply(next, c, World{func(digest []byte) *pb.VanityFile { return d.files[string(digest)] }, func(host string) bool { return host == "links.prod.example" }})
	said := fmt.Sprint(err)
	if err == nil {
		d.state, said = next, strings.Join(outcome.Cancelled, " ")
		d.files[string(Upload(c).GetDigest())] = Upload(c)
	}
	if !strings.Contains(said, want) || want == "" && said != "" {
		d.t.Fatalf("got %q, want %q", said, want)
	}
}

func (d *desk) file(n int) *pb.VanityFile { return pack(d.t, fmt.Sprintf("join: {share: n=%d}", n)) }

func (d *desk) tick(now int64) {
	d.now = now
	d.do("prod", "", &pb.VanityCommand{Op: &pb.VanityCommand_Tick{}})
}

func (d *desk) liveInProd(want uint64) {
	d.t.Helper()
	if e := Environment(d.state, "prod"); e.Live != want || Version(d.state, want) == nil {
		d.t.Fatalf("want version %d in %v", want, e)
	}
}

func TestRollbacksGoFurtherBack(t *testing.T) {
	d := newDesk(t)
	d.do("prod", "no earlier", 0)
	for _, n := range []int{1, 2, 3, 3, 4} {
		d.do("prod", "", d.file(n))
	}
	d.do("int", "", d.file(5))
	d.do("prod", "never live", 5)
	for _, step := range [][2]int{{0, 3}, {0, 2}, {4, 4}, {0, 2}, {3, 3}, {1, 1}} {
		d.do("prod", "", step[0])
		d.liveInProd(uint64(step[1]))
	}
	d.do("prod", "no earlier", 0)
}

func TestAScheduledPromotion(t *testing.T) {
	d := newDesk(t)
	later := func() *pb.Promote { return &pb.Promote{From: "int", Due: d.now + 10} }
	d.do("prod", "", d.file(1))
	d.do("prod", "", d.file(2))
	d.do("int", "", d.file(3))
	d.do("prod", "", later())
	// It keeps its version, however many come after it, and so does the way back.
	for n := range 3 * keptEvents {
		d.do("int", "", d.file(100+n))
	}
	if e := Environment(d.state, "int"); len(d.state.Versions) > keptVersions+5 || len(e.History) != keptEvents {
		t.Errorf("%d versions and %d events", len(d.state.Versions), len(e.History))
	}
	d.tick(10)
	d.liveInProd(2)
	d.tick(11)
	d.liveInProd(3)
	d.do("prod", "", 0)
	d.tick(12)
	d.liveInProd(2)

	for _, cancel := range []func(){
		func() { d.do("prod", "cancelled by a push", d.file(2)) },
		func() { d.do("int", "rolled back in int", 0) },
		func() { d.do("int", "", d.file(7)); d.do("int", "", 0); d.do("int", "rolled back in int", 0) },
		func() { d.do("prod", "on request", &pb.VanityCommand{Op: &pb.VanityCommand_Cancel{}}) },
		func() { d.do("prod", "disagree", &pb.Configure{SetNoCode: true, NoCode: []string{"join"}}) },
	} {
		d.do("prod", "", later())
		cancel()
		d.tick(d.now + 100)
		d.liveInProd(2)
	}
	d.do("prod", "disagree on whether join needs a code", later())
	d.do("int", "", &pb.Configure{SetNoCode: true, NoCode: []string{"join", "unused"}})
	d.do("prod", "", later())
	d.do("prod", "cancelled by a rollback", 0)
	d.liveInProd(1)
}

func TestOneHostOneClaim(t *testing.T) {
	d := newDesk(t)
	d.do("int", "has prod.example already", &pb.Configure{Domain: new("prod.example")})
	d.do("int", "", &pb.Configure{Domain: new("int.prod.example")})
	d.do("int", "", d.file(1))
	d.do("prod", "short links", pack(t, "links: {a: b=1}"))
	d.do("int", "", pack(t, "other: {a: 'b={code}'}"))
	d.do("int", "would need no code", &pb.Configure{SetNoCode: true, NoCode: []string{"other"}})
	d.do("prod", "belongs to the environment int", pack(t, "join.int: {a: b=1}"))
	d.do("int", "", &pb.Configure{Domain: new("int.example")})
	d.do("prod", "", pack(t, "join.int: {a: b=1}"))
}

func TestASourceMakesAVersionOnlyWhenItChanges(t *testing.T) {
	d := newDesk(t)
	d.do("prod", "", d.file(1))
	d.do("prod", "", &pb.Configure{Source: new("http://source"), Delay: new(int64(10))})
	d.do("prod", "", &pb.Fetched{File: pack(t, "# the same\nJOIN: {share: '?n=1'}")})
	d.do("prod", "", &pb.Fetched{File: d.file(2)})
	d.do("prod", "later change", &pb.Fetched{File: d.file(3)})
	d.tick(10)
	d.liveInProd(1)
	d.tick(11)
	d.liveInProd(3)
	d.do("prod", "", 0)
	d.do("prod", "", &pb.Fetched{Failure: "down"})
	d.do("prod", "", &pb.Fetched{File: d.file(3)})
	d.tick(100)
	d.liveInProd(1)
	d.do("prod", "", &pb.Fetched{File: d.file(3), Refresh: true})
	d.liveInProd(4)

	d.do("prod", "", 0)
	d.do("prod", "", &pb.Configure{Source: new("")})
	d.do("prod", "", &pb.Configure{Source: new("http://source"), Delay: new(int64(50))})
	d.do("prod", "", &pb.Fetched{File: d.file(3)})
	d.tick(200)
	d.liveInProd(1)

	// What was waiting when a promotion was asked for does not overwrite it.
	d.do("prod", "", &pb.Fetched{File: d.file(5)})
	d.do("int", "", d.file(6))
	d.do("prod", "", &pb.Promote{From: "int", Due: 210})
	d.now = 300
	d.do("prod", "by a later promotion", &pb.VanityCommand{Op: &pb.VanityCommand_Tick{}})
	d.liveInProd(6)
}
