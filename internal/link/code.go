package link

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
)

const (
	// CodeLength is the length of a generated code.
	CodeLength = 7
	// IDs is how many generated codes there are.
	IDs = 62 * 62 * 62 * 62 * 62 * 62 * 62
	// CodeKeySize is the length of a permutation's key, in bytes.
	CodeKeySize = 16

	base62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

	// Two halves of 21 bits are the smallest square that holds every ID.
	halfBits = 21
	halfMask = 1<<halfBits - 1
	rounds   = 10
)

// Permutation turns IDs into codes one to one, so that without its key a code
// tells nothing of its neighbours. It is not safe for concurrent use.
type Permutation struct {
	cipher cipher.Block
	block  [aes.BlockSize]byte
}

// NewPermutation returns the permutation for a key.
func NewPermutation(key []byte) (*Permutation, error) {
	c, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("code key: %w", err)
	}
	return &Permutation{cipher: c}, nil
}

// Code returns the code of an ID below IDs.
func (p *Permutation) Code(id uint64) string {
	// A value past the last code is shuffled again, which keeps the mapping one to one.
	n := p.shuffle(id)
	for n >= IDs {
		n = p.shuffle(n)
	}
	var code [CodeLength]byte
	for i := range code {
		code[i], n = base62[n%62], n/62
	}
	return string(code[:])
}

// shuffle is a Feistel network with AES as its round function.
func (p *Permutation) shuffle(n uint64) uint64 {
	left, right := n>>halfBits, n&halfMask
	for round := range uint64(rounds) {
		binary.LittleEndian.PutUint64(p.block[:8], right)
		binary.LittleEndian.PutUint64(p.block[8:], round)
		p.cipher.Encrypt(p.block[:], p.block[:])
		left, right = right, left^binary.LittleEndian.Uint64(p.block[:8])&halfMask
	}
	return left<<halfBits | right
}
