package peer

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// maxFrame bounds one message. The largest real ones are a few megabytes.
const maxFrame = 64 << 20

// Message is a protobuf message.
type Message interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
}

// Send writes one message to a stream.
func Send(w io.Writer, m Message) error {
	frame, err := appendFrame(nil, nil, m)
	if err == nil {
		_, err = w.Write(frame)
	}
	return err
}

// Receive reads what Send wrote.
func Receive(r io.Reader, m Message) error {
	body, err := readFrame(r)
	if err != nil {
		return err
	}
	return m.UnmarshalVT(body)
}

// appendFrame appends a length, then head, then m unless it is nil.
func appendFrame(dst, head []byte, m Message) ([]byte, error) {
	size := 0
	if m != nil {
		size = m.SizeVT()
	}
	if len(head)+size > maxFrame {
		return dst, fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxFrame)
	}
	out := append(binary.BigEndian.AppendUint32(dst, uint32(len(head)+size)), head...)
	if m == nil {
		return out, nil
	}
	out = slices.Grow(out, size)[:len(out)+size]
	if _, err := m.MarshalToSizedBufferVT(out[len(out)-size:]); err != nil {
		return dst, err
	}
	return out, nil
}

func readFrame(r io.Reader) ([]byte, error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > maxFrame {
		return nil, fmt.Errorf("a message of %d bytes is over the limit of %d", size, maxFrame)
	}
	body := make([]byte, size)
	_, err := io.ReadFull(r, body)
	return body, err
}
