package peer

import (
	"bytes"
	"encoding/binary"
	"testing"

	"hopring/internal/pb"
)

// FuzzFrames holds that a frame takes just its own bytes from a stream, and that a message which was received can be sent on.
func FuzzFrames(f *testing.F) {
	for _, m := range []Message{&pb.Hello{Protocol: protocol, Cluster: "ours", Node: "a", Boot: 1 << 40, YouAreRemoved: true}, &pb.RaftMessage{Kind: pb.RaftMessage_VOTE}} {
		frame, err := appendFrame(nil, nil, m)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(append(frame, frame...))
	}
	f.Add(binary.BigEndian.AppendUint32(nil, maxFrame+1))
	f.Fuzz(func(t *testing.T, stream []byte) {
		in := bytes.NewReader(stream)
		body, err := readFrame(in)
		if err != nil {
			return
		}
		if frame, err := appendFrame(nil, body, nil); err != nil || !bytes.Equal(frame, stream[:len(stream)-in.Len()]) {
			t.Fatalf("the frame was written back as %q, %v", frame, err)
		}
		for _, m := range [][2]Message{{&pb.Hello{}, &pb.Hello{}}, {&pb.RaftMessage{}, &pb.RaftMessage{}}} {
			if Receive(bytes.NewReader(stream), m[0]) != nil {
				continue
			}
			var first, second bytes.Buffer
			check(t, Send(&first, m[0]))
			check(t, Receive(bytes.NewReader(first.Bytes()), m[1]))
			check(t, Send(&second, m[1]))
			if !bytes.Equal(first.Bytes(), second.Bytes()) {
				t.Errorf("%v arrived as %v", m[0], m[1])
			}
		}
	})
}
