package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpu returns the user and system time of some processes, in all. Their clocks have what /proc has, without rounding it to 10 ms.
func (b *bench) cpu(pids ...int) (total time.Duration) {
	for _, pid := range pids {
		const scheduled = 2
		var spent unix.Timespec
		b.check(unix.ClockGettime(int32(^pid<<3|scheduled), &spent))
		total += time.Duration(spent.Nano())
	}
	return total
}

// awaitQuiet returns once a process has finished its work in the background.
func (b *bench) awaitQuiet(pid int) {
	for before := -time.Second; b.cpu(pid)-before > 100*time.Millisecond; time.Sleep(time.Second) {
		before = b.cpu(pid)
	}
}

// diskBytes returns the room that a folder's files take.
func (b *bench) diskBytes(dir string) (size float64) {
	b.check(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		var file unix.Stat_t
		if unix.Stat(path, &file) == nil {
			size += float64(file.Blocks * 512)
		}
		return err
	}))
	return size
}

// peakMB returns the most memory that a process has had resident.
func (b *bench) peakMB(pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	b.check(err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kb, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	b.check(err)
	return kb / 1024
}
