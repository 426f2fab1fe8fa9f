// Package faults attacks real clusters with seeded schedules of faults, and checks what their clients saw against the promises.
package faults

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"hopring/test/rig"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first schedule")
	schedules = flag.Uint64("schedules", 2, "how many schedules to run")
	clocks    = flag.Bool("clocks", false, "set nodes' clocks too, which takes a build of its own")
	wide      = flag.Duration("wide", 0, "how long to run with 80 ms between zones")
	soak      = flag.Duration("soak", 0, "how long to soak")
)

func TestMain(m *testing.M) {
	if flag.Parse(); !*clocks || rig.Program != "" {
		rig.Main(m)
		return
	}
	dir, err := os.MkdirTemp("", "hopring-clock")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	overlay, err := rig.SettableClock(dir)
	if err != nil {
		panic(err)
	}
	rig.Main(m, overlay)
}

func TestSchedules(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if t.Parallel(); !rig.Inside() {
				if err := rig.CanIsolate(); err != nil {
					t.Log("faults of networks and disks are skipped:", err)
				} else if !rig.Isolated(t) {
					return
				}
			}
			s := newSchedule(seed)
			t.Logf("to replay: scripts/faults -seed %d -schedules 1\n%v", seed, s)
			w := newWorld(t, s.zones, s.steps, "--shards", fmt.Sprint(s.shards))
			w.Must("settings", "set", "repair_after", s.repairAfter)
			w.startClients(seed)
			w.play()
			w.stopClients()
			w.check()
		})
	}
}
