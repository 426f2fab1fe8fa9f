package backup

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protodelim"

	"hopring/internal/pb"
)

// FuzzRead holds that only a file with its checksum passes, and that its links can be backed up again.
// Chance would never get past the compression and the checksum, so the input is also tried inside them.
func FuzzRead(f *testing.F) {
	var frames bytes.Buffer
	for _, frame := range []*pb.BackupFrame{
		{Links: &pb.Holdings{Holdings: []*pb.Holding{{Bucket: &pb.Bucket{Links: []*pb.Link{{Code: "a", Url: "https://example.com"}, {Deleted: true}}}}}}},
		{VanityFile: &pb.VanityFile{Subdomains: []string{"join"}}}, {Control: &pb.ControlData{}},
	} {
		if _, err := protodelim.MarshalTo(&frames, frame); err != nil {
			f.Fatal(err)
		}
	}
	packer, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	pack := func(frames []byte) []byte { return packer.EncodeAll(frames, fmt.Appendf(nil, header, Format)) }
	seal := func(body []byte) []byte {
		sum := sha256.Sum256(body)
		return slices.Concat(body, sum[:])
	}
	f.Add(frames.Bytes())
	f.Add(pack(frames.Bytes()))
	f.Add(seal(pack(frames.Bytes())))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, seal(data), seal(pack(data))} {
			var links []*pb.Holdings
			s, control, err := Read(bytes.NewReader(file), int64(len(file)), func(frame *pb.BackupFrame) error {
				links = append(links, frame.Links)
				return nil
			})
			if err != nil {
				continue
			}
			if control == nil || !bytes.Equal(file, seal(file[:len(file)-sha256.Size])) {
				t.Fatalf("%q passed", file)
			}
			var out bytes.Buffer
			w, err := NewWriter(&out)
			for _, l := range links {
				err = errors.Join(err, w.Links(l))
			}
			if err = errors.Join(err, w.Finish(control)); err != nil {
				t.Fatal(err)
			}
			if again, err := Check(bytes.NewReader(out.Bytes()), int64(out.Len())); err != nil || again.Links != s.Links {
				t.Fatalf("%d links were written again as %d, %v", s.Links, again.Links, err)
			}
		}
	})
}
