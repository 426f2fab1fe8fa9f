package rig

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// ClockVariable names the file in which a program built with SettableClock finds how far its clock is off, as a duration.
const ClockVariable = "CLOCK_OFFSET_FILE"

const clockSource = `package time

import (
	"sync/atomic"
	"syscall"
)

var offset atomic.Int64

func offsetNow() (sec int64, nsec int32, mono int64) {
	sec, nsec, mono = runtimeNow()
	return sec + offset.Load(), nsec, mono
}

func init() {
	if path, ok := syscall.Getenv("` + ClockVariable + `"); ok {
		read := func() {
			text, _ := readFile(path)
			if d, err := ParseDuration(string(text)); err == nil {
				offset.Store(int64(d / Second))
			}
		}
		read()
		go func() {
			for range Tick(100 * Millisecond) {
				read()
			}
		}()
	}
}
`

// SettableClock writes to dir an overlay for Go's time package, and returns the flag that builds with it.
// Go reads the clock without libc, and Linux has no namespace for it, so nothing else sets one process's clock.
func SettableClock(dir string) (flag string, err error) {
	original := filepath.Join(goSays("env", "GOROOT"), "src", "time", "time.go")
	source, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {
		original: filepath.Join(dir, "time.go"), filepath.Join(filepath.Dir(original), "offset.go"): filepath.Join(dir, "offset.go"),
	}})
	for name, content := range map[string]string{
		"time.go": strings.Replace(string(source), ":= runtimeNow()", ":= offsetNow()", 1), "offset.go": clockSource, "overlay.json": string(overlay),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return "-overlay=" + filepath.Join(dir, "overlay.json"), err
}
