package auth

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
)

// VisitorKey tells visitors apart without keeping who they are.
type VisitorKey struct{ cipher cipher.Block }

// NewVisitorKey returns the key for a cluster's secret bytes.
func NewVisitorKey(secret []byte) VisitorKey {
	block, _ := aes.NewCipher(DeriveKey(string(secret), "visitors")[:16]) // Only another length is refused.
	return VisitorKey{block}
}

// Hash returns a number that is the same for a network, an agent and a link on every node, and otherwise random,
// so nobody can be followed from link to link. The last two are given as hashes. It is a CBC-MAC, worked in scratch.
func (k VisitorKey) Hash(network [16]byte, agent, link uint64, scratch *[16]byte) uint64 {
	*scratch = network
	k.cipher.Encrypt(scratch[:], scratch[:])
	binary.LittleEndian.PutUint64(scratch[:8], binary.LittleEndian.Uint64(scratch[:8])^agent)
	binary.LittleEndian.PutUint64(scratch[8:], binary.LittleEndian.Uint64(scratch[8:])^link)
	k.cipher.Encrypt(scratch[:], scratch[:])
	return binary.LittleEndian.Uint64(scratch[:8])
}
