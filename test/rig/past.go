package rig

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"hopring/internal/auth"
	"hopring/internal/backup"
	"hopring/internal/clicks"
	"hopring/internal/link"
	"hopring/internal/pb"
)

// PastClicks returns a backup for the cluster's key, with one link that had so many clicks on each of the days before
// today, all by different visitors. Restoring it is the only way to clicks of other days without moving the clock.
func PastClicks(c *Cluster, code string, days, perDay int) string {
	random, now := rand.New(rand.NewPCG(1, 1)), time.Now()
	l := &pb.Link{Code: code, Custom: true, Url: "https://example.com/", Owner: auth.FirstAdmin, CreatedAt: now.AddDate(0, 0, -days).UnixMilli()}
	frames := []*pb.Holdings{{Holdings: []*pb.Holding{{Key: link.Key("", code), Bucket: &pb.Bucket{Links: []*pb.Link{l}}}}}}
	for ago := range days {
		day := &pb.Day{Day: clicks.DayOf(now.UnixMilli()) - 1 - uint32(ago), Clicks: uint64(perDay), Bots: 1}
		counts, visitors := []clicks.Count{}, make([]uint32, perDay)
		for i := range visitors {
			visitors[i] = random.Uint32()
			counts = append(counts, clicks.NewCount(clicks.Referrer, fmt.Sprintf("www.site%d.example", random.IntN(1+random.IntN(1000))), 1),
				clicks.NewCount(clicks.Country, string([]byte{'A' + byte(random.IntN(14)), 'A' + byte(random.IntN(14))}), 1),
				clicks.NewCount(clicks.Device, []string{"mobile", "desktop"}[random.IntN(2)], 1))
		}
		day.Counts = clicks.AppendCounts(nil, counts)
		clicks.AddVisitors(day, visitors)
		frames = append(frames, &pb.Holdings{Ledgers: []*pb.Ledger{{Key: link.Key("", code), Owner: l.Owner, Clicks: uint64(days * perDay), Bots: uint64(days), Days: []*pb.Day{day}}}})
	}

	file, err := os.Create(filepath.Join(c.T.TempDir(), "backup"))
	if err != nil {
		c.T.Fatalf("%v", err)
	}
	w, err := backup.NewWriter(file)
	for _, frame := range frames {
		err = errors.Join(err, w.Links(frame))
	}
	hash := auth.HashKey(c.Key)
	control := &pb.ControlData{Users: []*pb.User{{Alias: l.Owner, Role: pb.Role_ROLE_ADMIN}}, Keys: []*pb.Key{{Hash: hash[:], User: l.Owner}}}
	if err := errors.Join(err, w.Finish(control), file.Close()); err != nil {
		c.T.Fatalf("%v", err)
	}
	return file.Name()
}
