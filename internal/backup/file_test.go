package backup

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hopring/internal/pb"
)

func TestEveryCutAndEveryFlipIsRefused(t *testing.T) {
	var out bytes.Buffer
	w, err := NewWriter(&out)
	for i := range 5 {
		err = errors.Join(err, w.Links(&pb.Holdings{Holdings: []*pb.Holding{{Bucket: &pb.Bucket{Links: []*pb.Link{{Code: fmt.Sprint(i), Deleted: i == 0}}}}}}))
	}
	if err = errors.Join(err, w.Finish(&pb.ControlData{})); err != nil {
		t.Fatal(err)
	}
	file := out.Bytes()
	check := func(file []byte) (Summary, error) { return Check(bytes.NewReader(file), int64(len(file))) }
	if s, err := check(file); err != nil || s.Links != 4 {
		t.Fatalf("the whole file: %+v, %v", s, err)
	}
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 1
		for kind, damaged := range map[string][]byte{"cut": file[:i], "flipped": flipped, "padded": slices.Insert(slices.Clone(file), i+1, 0)} {
			if _, err := check(damaged); err == nil {
				t.Errorf("%s at byte %d, it passed", kind, i)
			}
		}
	}
	if _, err := check(bytes.Replace(file, []byte("backup 1"), []byte("backup 2"), 1)); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("a newer format: %v", err)
	}
}
