package storage

import "github.com/cockroachdb/pebble/v2"

// Message is a protobuf message that can write itself in place.
type Message interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
}

// Put encodes m straight into the batch, under key.
func Put(batch *pebble.Batch, key []byte, m Message) error {
	op := batch.SetDeferred(len(key), m.SizeVT())
	copy(op.Key, key)
	if _, err := m.MarshalToSizedBufferVT(op.Value); err != nil {
		return err
	}
	return op.Finish()
}
