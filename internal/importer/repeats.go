package importer

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/formats"
	"hopring/internal/wire"
)

// filterWords makes a false alarm of about one row in a hundred at ten million rows.
const filterWords = 2 << 20

// repeats finds the rows that have the code, or the content, of an earlier one. The survey
// puts every row in a filter of fixed size, and only those that it may have seen are remembered.
type repeats struct {
	seed     maphash.Seed
	filter   []uint64
	suspects map[uint64]bool
	earlier  map[string]*occurrence
}

type occurrence struct {
	line, count int
	// terms is a hash of where the row leads, and for whom.
	terms uint64
}

func newRepeats() *repeats {
	return &repeats{seed: maphash.MakeSeed(), filter: make([]uint64, filterWords), suspects: map[uint64]bool{}, earlier: map[string]*occurrence{}}
}

// name leaves out the domain, which is not known during the survey.
func name(r *formats.Row) string { return norm.NFC.String(r.Code) + "\x00" + r.Content }

func (s *repeats) survey(r *formats.Row) {
	hash := maphash.String(s.seed, name(r))
	word, mask := &s.filter[hash>>32%filterWords], uint64(1)<<(hash&63)|1<<(hash>>6&63)|1<<(hash>>12&63)|1<<(hash>>18&63)
	if *word&mask == mask {
		s.suspects[hash] = true
	}
	*word |= mask
}

// identify gives a row with no code its identity, or refuses one whose code an earlier row has for something else.
// It reports whether the row only says again what an earlier one did.
func (s *repeats) identify(r *formats.Row) (isEcho bool) {
	key, seen := name(r), &occurrence{line: r.Line}
	if s.suspects[maphash.String(s.seed, key)] {
		fields := r.LinkFields
		fields.Title, fields.Tags = wire.Optional[string]{}, wire.Optional[[]string]{}
		terms, _ := json.Marshal([]any{r.LongURL, r.PasswordHash, fields}) // These are plain values.
		seen.terms = maphash.Bytes(s.seed, terms)
		first := s.earlier[r.Domain+"\x00"+key]
		switch {
		case first == nil:
			s.earlier[r.Domain+"\x00"+key] = seen
		case r.Code == "":
			first.count++
			seen = first
		case first.terms == seen.terms:
			return true
		default:
			r.Refusal = fmt.Sprintf("line %d has this code too, with another destination or other restrictions", first.line)
		}
	}
	if r.Code == "" {
		sum := sha256.Sum256([]byte(key))
		r.Identity = hex.EncodeToString(sum[:12]) + "-" + strconv.Itoa(seen.count)
	}
	return false
}
