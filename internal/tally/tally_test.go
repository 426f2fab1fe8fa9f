package tally

import (
	"context"
	"fmt"
	"net/netip"
	"runtime"
	"testing"

	"hopring/fsm"
	"hopring/internal/auth"
	"hopring/internal/clicks"
	"hopring/internal/pb"
	"hopring/ring"
)

// stuck returns a tally whose batches are never answered, and which the test drives itself.
func stuck() *Tally {
	view := &fsm.View{Cluster: &pb.Cluster{Shards: 1}, VisitorKey: auth.NewVisitorKey(nil)}
	cfg := Config{Buffer: clicks.NewBuffer(), View: func() *fsm.View { return view }, Deliver: func(ctx context.Context, _ ring.Group, _ []byte) error {
		<-ctx.Done()
		return ctx.Err()
	}}
	return &Tally{cfg: cfg, journal: newJournal(), sender: newSender(cfg), stop: make(chan struct{})}
}

func unsent(t *testing.T, tally *Tally) (sum *pb.Day, size int) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	sum, outbox := &pb.Day{}, tally.Close(ended)
	for _, p := range outbox.Parcels {
		var batch pb.Batch
		if err := batch.UnmarshalVT(p.Batch); err != nil {
			t.Fatal(err)
		}
		for _, c := range batch.Commands[0].GetAddClicks().Clicks {
			clicks.Merge(sum, c.Days[0])
		}
	}
	return sum, outbox.SizeVT()
}

func TestAMillionReferrersAndAgentsStayBounded(t *testing.T) {
	const n = 1_000_000
	tally, link := stuck(), &clicks.Link{Key: "\x00a"}
	var most uint64
	for i := range n {
		tally.cfg.Buffer.Add(&clicks.Click{
			Link: link, Address: netip.IPv6Loopback(), Agent: fmt.Appendf(nil, "Agent/%d", i), Referrer: fmt.Appendf(nil, "https://host%d.example/", i),
		})
		if i%1000 == 0 {
			tally.read()
		}
		if i%99_999 == 0 {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			most = max(most, m.HeapAlloc)
		}
	}
	sum, size := unsent(t, tally)
	referrers := clicks.Breakdown(sum, clicks.Referrer)
	if visitors := clicks.Visitors(sum); sum.Clicks != n || len(referrers) != 101 || referrers[clicks.Other] != n-100 || visitors < n*0.97 || size > 50<<10 || most > 64<<20 {
		t.Errorf("%d clicks by %d visitors from %d referrers, in %d bytes, and %d MB of memory", sum.Clicks, visitors, len(referrers), size, most>>20)
	}
}

func TestWithoutAQuorumDetailGoesBeforeTotals(t *testing.T) {
	tally := stuck()
	const links = 2 * maxDetail / (16 << 10)
	for i := range links {
		tally.sender.add(0, []*pb.Clicks{{Nonce: uint32(links - i), Days: []*pb.Day{{Day: 1, Clicks: 3, Sketch: make([]byte, 16<<10)}}}})
	}
	if sum, size := unsent(t, tally); sum.Clicks != 3*links || size > maxDetail+1<<20 || tally.cfg.Buffer.Bare.Load() < links || tally.cfg.Buffer.Dropped.Load() > 0 {
		t.Errorf("%d clicks in %d bytes, %d of them bare", sum.Clicks, size, tally.cfg.Buffer.Bare.Load())
	}
}
