package raftlog

import (
	"errors"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/hashicorp/raft"

	"hopring/internal/storage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openShard(t *testing.T, fs vfs.FS, shard uint32) Store {
	shared, err := OpenShared("log", storage.Env{FS: fs, Log: slog.Default(), Fatal: func(err error) { panic(err) }})
	check(t, err)
	t.Cleanup(func() { check(t, shared.Close()) })
	store, err := shared.Shard(shard)
	check(t, err)
	return store
}

func TestEachChangeSurvivesPowerLoss(t *testing.T) {
	fs := vfs.NewCrashableMem()
	store := openShard(t, fs, 255)
	expect := func(first, last uint64) {
		t.Helper()
		for _, s := range []Store{store, openShard(t, fs.CrashClone(vfs.CrashCloneCfg{}), 255)} {
			gotFirst, _ := s.FirstIndex()
			gotLast, _ := s.LastIndex()
			if gotFirst != first || gotLast != last {
				t.Fatalf("the log is %d to %d, want %d to %d", gotFirst, gotLast, first, last)
			}
			for i := uint64(1); i < 12; i++ {
				var log raft.Log
				switch err := s.GetLog(i, &log); {
				case first <= i && i <= last:
					if err != nil || log.Term != i*10 || log.Data[0] != byte(i) {
						t.Fatalf("entry %d is %+v, %v", i, log, err)
					}
				case err != raft.ErrLogNotFound: //nolint:errorlint // Raft compares with ==.
					t.Fatalf("entry %d: %v", i, err)
				}
			}
		}
	}
	for i := uint64(2); i <= 10; i++ {
		check(t, store.StoreLog(&raft.Log{Index: i, Term: i * 10, Data: []byte{byte(i)}}))
	}
	expect(2, 10)
	if last, _ := openShard(t, fs.CrashClone(vfs.CrashCloneCfg{}), 254).LastIndex(); last != 0 {
		t.Errorf("another shard's log ends at %d", last)
	}
	check(t, store.DeleteRange(2, 4))
	expect(5, 10)
	check(t, store.DeleteRange(9, 10))
	expect(5, 8)
	check(t, store.DeleteRange(5, 8))
	expect(0, 0)
}

func TestAVoteIsWrittenWhole(t *testing.T) {
	control, err := OpenControl(filepath.Join(t.TempDir(), "control.db"), nil)
	check(t, err)
	defer control.Close()
	for name, s := range map[string]Store{"control": control, "shard": openShard(t, vfs.NewMem(), 0)} {
		if _, err := s.GetUint64([]byte(voteTerm)); err == nil || err.Error() != "not found" || !s.IsMonotonic() {
			t.Errorf("%s: before any vote: %v", name, err)
		}
		check(t, errors.Join(s.SetUint64([]byte(voteTerm), 1), s.Set([]byte(voteCandidate), []byte("old"))))
		// This is where a crash would fall.
		check(t, s.SetUint64([]byte(voteTerm), 2))
		term, _ := s.GetUint64([]byte(voteTerm))
		if candidate, _ := s.Get([]byte(voteCandidate)); term != 1 || string(candidate) != "old" {
			t.Errorf("%s: the vote in term %d is for %q", name, term, candidate)
		}
	}
}

func TestALockedFileIsNotWaitedOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "control.db")
	first, err := OpenControl(path, nil)
	check(t, err)
	defer first.Close()
	if _, err := OpenControl(path, nil); err == nil {
		t.Error("it was opened twice")
	}
}

func TestCuttingTheLogFreesItsDisk(t *testing.T) {
	shared, err := OpenShared(t.TempDir(), storage.Env{Log: slog.New(slog.DiscardHandler), Fatal: func(err error) { panic(err) }})
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	const entries, size, kept = 200, 64 << 10, 10
	logs := make([]Store, 8)
	for index := uint64(1); index <= entries; index++ {
		for shard := range logs {
			if index == 1 {
				logs[shard], err = shared.Shard(uint32(shard))
			}
			if err == nil {
				err = logs[shard].StoreLog(&raft.Log{Index: index, Data: make([]byte, size)})
			}
			if first, _ := logs[shard].FirstIndex(); err == nil && index%(5*kept) == 0 {
				err = logs[shard].DeleteRange(first, index-kept)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	if got, written := shared.db.Metrics().Table.Local.LiveSize, uint64(len(logs)*entries*size); got > written/8 {
		t.Errorf("its tables have %d of the %d bytes that were written", got, written)
	}
}
