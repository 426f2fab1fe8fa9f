// Package backup writes and reads the backup file.
//
// The file is a line that names the format, a zstd stream of length-prefixed
// pb.BackupFrame messages, and the SHA-256 of all that. The last frame holds
// the control state. Links are kept by key, so they fit any number of shards.
//
// Invariant: a file that was cut or altered fails Check.
package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protodelim"

	"hopring/internal/pb"
)

// Format is the newest version of the file that this version of Hopring reads.
const Format = 1

const (
	header   = "hopring backup %d\n"
	maxFrame = 64 << 20
)

// ErrDamaged means that the file is not the one that was written.
var ErrDamaged = errors.New("the backup is cut short or altered: its checksum does not match; copy it again, or use another")

// Writer writes a backup.
type Writer struct {
	out    io.Writer
	sum    hash.Hash
	frames *zstd.Encoder
}

// NewWriter starts a backup on out.
func NewWriter(out io.Writer) (*Writer, error) {
	w := &Writer{out: out, sum: sha256.New()}
	summed := io.MultiWriter(out, w.sum)
	_, err := fmt.Fprintf(summed, header, Format)
	if err == nil {
		w.frames, err = zstd.NewWriter(summed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	}
	return w, err
}

// Links adds some links.
func (w *Writer) Links(links *pb.Holdings) error {
	_, err := protodelim.MarshalTo(w.frames, &pb.BackupFrame{Links: links})
	return err
}

// Finish adds the vanity files, the control state and the checksum.
func (w *Writer) Finish(control *pb.ControlData, files ...*pb.VanityFile) error {
	for _, f := range files {
		if _, err := protodelim.MarshalTo(w.frames, &pb.BackupFrame{VanityFile: f}); err != nil {
			return err
		}
	}
	if _, err := protodelim.MarshalTo(w.frames, &pb.BackupFrame{Control: control}); err != nil {
		return err
	}
	if err := w.frames.Close(); err != nil {
		return err
	}
	_, err := w.out.Write(w.sum.Sum(nil))
	return err
}

// Summary describes a backup that is whole.
type Summary struct {
	Checksum string `json:"checksum"`
	Links    int64  `json:"links"`
	Bytes    int64  `json:"bytes"`
}

// Check reads a whole file of the given size, and says what is in it or what is wrong with it.
func Check(file io.ReaderAt, size int64) (Summary, error) {
	s, _, err := Read(file, size, func(*pb.BackupFrame) error { return nil })
	return s, err
}

// Read hands use each frame but the last, and returns the control state. Only
// its return says that the file is whole, so Check first what must not be half used.
func Read(file io.ReaderAt, size int64, use func(*pb.BackupFrame) error) (Summary, *pb.ControlData, error) {
	var format int
	if _, err := fmt.Fscanf(io.NewSectionReader(file, 0, min(size, 64)), header, &format); err != nil {
		return Summary{}, nil, errors.New("this is not a Hopring backup; give a file that `hopring backup` wrote")
	}
	if format > Format {
		return Summary{}, nil, fmt.Errorf("the backup has format %d, from a newer version of Hopring; this one reads up to %d, so upgrade it", format, Format)
	}
	start, end := int64(len(fmt.Sprintf(header, format))), size-sha256.Size
	want, sum := make([]byte, sha256.Size), sha256.New()
	if _, err := file.ReadAt(want, max(end, start)); err != nil {
		return Summary{}, nil, ErrDamaged
	}
	body := io.TeeReader(io.NewSectionReader(file, 0, end), sum)
	if _, err := io.CopyN(io.Discard, body, start); err != nil {
		return Summary{}, nil, err
	}
	s := Summary{Checksum: hex.EncodeToString(want), Bytes: size}
	control, err := readFrames(body, func(frame *pb.BackupFrame) error {
		s.Links += Count(frame.Links)
		return use(frame)
	})
	if err == nil && !bytes.Equal(sum.Sum(nil), want) {
		err = ErrDamaged
	}
	return s, control, err
}

func readFrames(body io.Reader, use func(*pb.BackupFrame) error) (*pb.ControlData, error) {
	stream, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxFrame))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	frames := bufio.NewReader(stream)
	for {
		frame := &pb.BackupFrame{}
		if (protodelim.UnmarshalOptions{MaxSize: maxFrame}).UnmarshalFrom(frames, frame) != nil {
			return nil, ErrDamaged
		}
		if frame.Control != nil {
			if _, err := frames.ReadByte(); !errors.Is(err, io.EOF) {
				return nil, ErrDamaged
			}
			return frame.Control, nil
		}
		if err := use(frame); err != nil {
			return nil, err
		}
	}
}

// Count returns how many links there are, not counting deleted ones.
func Count(links *pb.Holdings) (n int64) {
	for _, h := range links.GetHoldings() {
		for _, l := range h.Bucket.GetLinks() {
			if !l.Deleted {
				n++
			}
		}
	}
	return n
}
