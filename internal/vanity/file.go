package vanity

import (
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"hopring/internal/pb"
)

// Their options are constants, so making them cannot fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
		return w
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		r, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(16*MaxFile))
		return r
	})
)

// Pack returns the file in the form that is stored.
func (c *Checked) Pack() (*pb.VanityFile, error) {
	table, err := (&pb.VanityTable{Paths: c.Paths}).MarshalVT()
	text := []byte(c.Text)
	digest := sha256.Sum256(text)
	f := &pb.VanityFile{
		Digest: digest[:], Meaning: make([]byte, sha256.Size), Subdomains: c.Subdomains, Paths: uint32(len(c.Paths)),
		Text: packer().EncodeAll(text, nil), Table: packer().EncodeAll(table, nil),
	}
	for _, p := range c.Paths {
		to := Describe(p)
		if strings.Contains(to, placeholder) && !slices.Contains(f.Coded, p.Subdomain) {
			f.Coded = append(f.Coded, p.Subdomain)
		}
		// A sum, so that the order of the paths makes no difference.
		for i, b := range sha256.Sum256([]byte(diffKey(p) + "\n" + to)) {
			f.Meaning[i] += b
		}
	}
	return f, err
}

// Text returns a stored file as it was written.
func Text(f *pb.VanityFile) ([]byte, error) { return unpacker().DecodeAll(f.GetText(), nil) }

// Paths returns what a stored file says. A nil file has no paths.
func Paths(f *pb.VanityFile) ([]*pb.VanityPath, error) {
	encoded, err := unpacker().DecodeAll(f.GetTable(), nil)
	table := &pb.VanityTable{}
	if err == nil {
		err = table.UnmarshalVT(encoded)
	}
	return table.Paths, err
}

// CheckStored refuses a stored file that could not be served.
func CheckStored(f *pb.VanityFile) error {
	paths, err := Paths(f)
	if err == nil && slices.ContainsFunc(paths, func(p *pb.VanityPath) bool {
		return !slices.Contains(f.Subdomains, p.Subdomain) || len(p.Variants) == 0 || slices.ContainsFunc(p.Variants, func(v *pb.Variant) bool { return v.To == nil })
	}) {
		err = errors.New("a vanity file has a malformed path")
	}
	return err
}
