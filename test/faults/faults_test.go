package faults

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"hopring/internal/backup"
	"hopring/internal/pb"
	"hopring/test/rig"
)

// play carries out the steps, and returns when every fault has ended.
func (w *world) play() {
	type event struct {
		at time.Duration
		do func()
	}
	var events []event
	for _, s := range w.steps {
		heal := func() {}
		events = append(events, event{s.at, func() {
			w.history.note("begin: %v", s)
			heal = w.begin(s)
		}}, event{s.at + s.lasts, func() {
			if heal(); s.lasts > 0 {
				w.history.note("end: %v", s)
			}
		}})
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	// A step that takes long moves the rest back, so that the gaps stay as they were drawn.
	last := time.Duration(0)
	for _, e := range events {
		time.Sleep(e.at - last)
		last = e.at
		e.do()
	}
	w.chores.Wait()
}

func (w *world) begin(s step) (heal func()) {
	hit, spared := w.split(s)
	var heals []func()
	switch s.kind {
	case "join":
		w.join(hit[0])
	case "remove":
		w.remove(hit[0])
	case "backup":
		w.backUp(hit[0])
	case "partition", "deafen", "mute", "bridge", "loss", "delay":
		if w.network != nil {
			return w.disturb(s.kind, nodesOf(hit), nodesOf(spared))
		}
	case "restart-alone":
		for _, m := range spared {
			heals = append(heals, w.harm("kill", m))
		}
		for _, m := range hit {
			w.harm("kill", m)()
		}
	default:
		for _, m := range hit {
			heals = append(heals, w.harm(s.kind, m))
		}
	}
	return func() {
		for _, heal := range heals {
			heal()
		}
	}
}

func (w *world) disturb(kind string, hit, spared []*rig.Node) (heal func()) {
	switch kind {
	case "deafen":
		return w.network.Drop(100, rig.Paths(spared, hit))
	case "mute":
		return w.network.Drop(100, rig.Paths(hit, spared))
	case "bridge":
		// Only the nodes that are hit still reach both halves.
		return w.network.Drop(100, rig.BothWays(spared[:len(spared)/2], spared[len(spared)/2:]))
	case "loss":
		return w.network.Drop(20, rig.Paths(w.Nodes, w.Nodes))
	case "delay":
		return w.network.Delay(rig.Paths(w.Nodes, w.Nodes))
	}
	return w.network.Drop(100, rig.BothWays(hit, spared))
}

func (w *world) harm(kind string, m *member) (heal func()) {
	switch kind {
	case "kill", "kill-all", "wipe":
		if m.down++; m.Running() {
			m.killed = m.Process
		}
		if m.Kill(); kind == "wipe" {
			m.mayLack.Store(true)
			w.empty(m)
		}
		return func() {
			m.down--
			w.start(m)
		}
	case "freeze":
		m.frozen++
		m.Signal(syscall.SIGSTOP)
		return func() {
			if m.frozen--; m.frozen == 0 {
				m.Signal(syscall.SIGCONT)
			}
		}
	case "short-disk", "full-disk":
		if w.network != nil {
			return w.squeeze(m, map[string]int{"short-disk": minFreeMB << 19}[kind])
		}
	case "clock-ahead", "clock-behind":
		if *clocks {
			w.setClock(m, map[string]time.Duration{"clock-ahead": time.Hour, "clock-behind": -time.Hour}[kind])
			return func() { w.setClock(m, 0) }
		}
	}
	return func() {}
}

// squeeze shrinks a node's disk until it has only some bytes free. A node may stop on a disk that is quite full, and is then started again.
func (w *world) squeeze(m *member, free int) (heal func()) {
	m.squeezed++
	m.mayStop = m.mayStop || free == 0
	rig.Eventually(w.t, "the disk is shrunk", func() error {
		var disk syscall.Statfs_t
		w.must(syscall.Statfs(m.Data, &disk))
		return resize(m, fmt.Sprint(max(1, int(disk.Blocks-disk.Bfree)*int(disk.Bsize)+free)))
	})
	return func() {
		if m.squeezed--; m.squeezed == 0 {
			w.must(resize(m, diskSize))
			w.start(m)
		}
	}
}

func resize(m *member, size string) error {
	return exec.Command("mount", "-o", "remount,size="+size, m.Data).Run()
}

// setClock waits for the node to show its new time, if it can answer, so that this fault cannot silently do nothing.
func (w *world) setClock(m *member, offset time.Duration) {
	w.must(os.WriteFile(m.clockFile, []byte(offset.String()), 0o600))
	if offset == 0 || m.frozen > 0 {
		return
	}
	rig.Eventually(w.t, "the clock is off", func() error {
		a := w.send(m, "GET /-/healthy", "")
		if shown, err := http.ParseTime(a.header.Get("Date")); err == nil && (time.Until(shown)-offset).Abs() > time.Minute {
			return fmt.Errorf("%s says %v", m.Name, shown)
		}
		return nil
	})
}

// join returns as the first copy of a group is on its way to the new node, so that the next fault meets it.
func (w *world) join(beside *member) {
	var peers []string
	for _, m := range w.members {
		if peers = append(peers, m.Peer); m.Zone == beside.Zone {
			m.mayLack.Store(true)
		}
	}
	m := w.add(beside.Zone)
	m.Flags = []string{"--join", strings.Join(peers, ",")}
	m.mayLack.Store(true)
	w.start(m)
	w.addClients(m)
	for end := time.Now().Add(time.Second); time.Now().Before(end) && !copying.MatchString(m.Log()); {
		time.Sleep(2 * time.Millisecond)
	}
}

var copying = regexp.MustCompile(`receiving a copy.*shard`)

// remove asks once. A refusal is a fair answer while other faults are on.
func (w *world) remove(m *member) {
	m.leaving = true
	m.mayLack.Store(true)
	through := w.members[(slices.Index(w.members, m)+1)%len(w.members)]
	w.chores.Go(func() {
		a := w.send(through, "DELETE /api/v1/cluster/nodes/"+m.Name, "")
		w.history.note("removing %s: %v", m.Name, a)
		w.history.count(fmt.Sprint("remove ", a.status))
	})
}

// backUp may fail, but a backup that succeeds must hold every link that was acknowledged before it began.
func (w *world) backUp(through *member) {
	path, missing := filepath.Join(w.t.TempDir(), "backup"), w.history.acknowledged()
	for _, l := range w.old {
		missing[l.ShortCode] = l.LongURL
	}
	env := w.Env(through.Node)
	w.chores.Go(func() {
		o := w.RunWith(env, "", "backup", path)
		if w.history.count(fmt.Sprint("backup ", o.Code)); o.Code != 0 {
			if _, err := os.Stat(path); err == nil {
				w.t.Errorf("a backup that failed left a file: %+v", o)
			}
			return
		}
		content, err := os.ReadFile(path)
		if err == nil {
			_, _, err = backup.Read(bytes.NewReader(content), int64(len(content)), func(frame *pb.BackupFrame) error {
				for _, h := range frame.Links.GetHoldings() {
					if l := h.Bucket.Links[0]; missing[l.Code] == l.Url {
						delete(missing, l.Code)
					}
				}
				return nil
			})
		}
		if err != nil || len(missing) > 0 {
			w.t.Errorf("promise 1: a backup lacks %d acknowledged links: %v", len(missing), err)
		}
	})
}
