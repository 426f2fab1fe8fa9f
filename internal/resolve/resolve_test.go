package resolve

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/route"
	"hopring/ring"
)

// world is a cluster whose replicas and timing a test decides.
type world struct {
	// replicas maps a node to its destination for the one link, if any, and its index. A missing node is down.
	replicas map[string]state
	barrier  uint64
	lookups  atomic.Int32
	// during runs once, between a replica being read and its answer arriving.
	during func()
}

type state struct {
	url     string
	applied uint64
}

func (*world) Self() string                      { return "self" }
func (*world) Locate([]byte) (ring.Group, error) { return 0, nil }
func (*world) Nearest(ring.Group) []string       { return []string{"leader"} }

func (w *world) Lookup(_ context.Context, node string, _ *pb.LookupRequest) (*pb.LookupReply, error) {
	s, up := w.replicas[node]
	if !up {
		return nil, errors.New("down")
	}
	w.lookups.Add(1)
	if during := w.during; during != nil {
		w.during = nil
		during()
	}
	reply := &pb.LookupReply{Applied: s.applied, Edited: s.applied, Bucket: &pb.Bucket{}}
	if s.url != "" {
		reply.Bucket.Links = []*pb.Link{{Code: "a", Url: s.url}}
	}
	return reply, nil
}

func (w *world) Barrier(context.Context, ring.Group) (route.Barrier, error) {
	if _, up := w.replicas["leader"]; !up {
		return route.Barrier{}, route.ErrUnavailable
	}
	return route.Barrier{Index: w.barrier, Leader: "leader"}, nil
}

var key = link.Key("", "a")

func resolve(r *Resolver) string {
	t, err := r.Resolve(key, []byte("a"), time.Now())
	if err != nil {
		return err.Error()
	}
	return string(t.Redirect.Append(nil, nil))
}

func expect(t *testing.T, r *Resolver, want string) {
	t.Helper()
	if got := resolve(r); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMissIsConfirmed(t *testing.T) {
	w := &world{replicas: map[string]state{"self": {"", 5}}}
	r := New(w)
	expect(t, r, route.ErrUnavailable.Error())
	w.replicas["leader"], w.barrier = state{"", 5}, 5
	expect(t, r, link.ErrNotFound.Error())
	w.replicas["leader"], w.barrier = state{"new", 6}, 6
	expect(t, r, "new")
}

func TestALoadThatRacedWithAChangeIsNotKept(t *testing.T) {
	for name, tell := range map[string]func(*Resolver){
		"edit":     func(r *Resolver) { r.LinksChanged(key) },
		"snapshot": func(r *Resolver) { r.ShardReplaced(0) },
	} {
		t.Run(name, func(t *testing.T) {
			w := &world{replicas: map[string]state{"self": {"old", 1}}}
			r := New(w)
			w.during = func() {
				w.replicas["self"] = state{"new", 2}
				tell(r)
			}
			resolve(r)
			expect(t, r, "new")
		})
	}
}

func TestLoadsAreMerged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{replicas: map[string]state{"self": {"url", 1}}, during: func() { time.Sleep(time.Millisecond) }}
		r := New(w)
		var visitors sync.WaitGroup
		for range 50 {
			visitors.Go(func() { expect(t, r, "url") })
		}
		if visitors.Wait(); w.lookups.Load() != 1 {
			t.Errorf("%d lookups", w.lookups.Load())
		}
	})
}

func TestABorrowedEntryLastsASecondOrUntilAReplicaAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{replicas: map[string]state{"leader": {"old", 1}}}
		r := New(w)
		expect(t, r, "old")
		w.replicas["leader"] = state{"new", 2}
		expect(t, r, "old")
		time.Sleep(time.Second)
		expect(t, r, "new")
		clear(w.replicas)
		time.Sleep(time.Hour)
		expect(t, r, "new")
		w.replicas["leader"], w.barrier = state{"", 3}, 3
		expect(t, r, link.ErrNotFound.Error())
	})
}

func TestOneLookupRenewsAShardThatHasNotBeenEdited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{replicas: map[string]state{"leader": {"old", 1}}}
		r := New(w)
		lookUpAnother := func() {
			time.Sleep(time.Second)
			if _, err := r.Resolve(link.Key("other", "a"), []byte("a"), time.Now()); err != nil {
				t.Fatal(err)
			}
		}
		expect(t, r, "old")
		lookUpAnother()
		if expect(t, r, "old"); w.lookups.Load() != 2 {
			t.Errorf("%d lookups for two links", w.lookups.Load())
		}
		w.replicas["leader"] = state{"new", 2}
		lookUpAnother()
		expect(t, r, "new")
	})
}

func TestAFullCacheTakesALinkOnItsSecondMiss(t *testing.T) {
	w := &world{replicas: map[string]state{"self": {"url", 1}}}
	r := New(w)
	r.full.Store(true)
	for range 5 {
		expect(t, r, "url")
	}
	if w.lookups.Load() != 2 {
		t.Errorf("%d lookups", w.lookups.Load())
	}
}

func TestAnEditReachesALinkThatHasBeenHitOften(t *testing.T) {
	w := &world{replicas: map[string]state{}}
	r := New(w)
	for _, url := range []string{"first", "second", "third"} {
		w.replicas["self"] = state{url, 1}
		r.LinksChanged(key)
		for range 50 {
			expect(t, r, url)
		}
	}
	if w.lookups.Load() != 3 {
		t.Errorf("%d lookups", w.lookups.Load())
	}
}
