package link

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxAlias is the length of the longest alias, in characters.
const MaxAlias = 200

// OwnPaths are the prefixes of the paths that are never links.
var OwnPaths = []string{"/api/", "/-/", "/v1/urlservices/"}

// ParseAlias checks a custom alias and returns it in NFC.
func ParseAlias(raw string) (string, error) {
	alias := norm.NFC.String(raw)
	if n := utf8.RuneCountInString(alias); n == 0 || n > MaxAlias {
		return "", fmt.Errorf("has %d characters; use 1 to %d", n, MaxAlias)
	}
	for segment := range strings.SplitSeq(alias, "/") {
		if err := checkSegment(segment); err != nil {
			return "", err
		}
	}
	if strings.HasSuffix(alias, ".") {
		return "", errors.New("may not end in a full stop, which is taken for the end of a sentence")
	}
	return alias, CheckNotOwn(alias)
}

// CheckNotOwn refuses a path, without its leading slash, that is one of Hopring's own.
func CheckNotOwn(alias string) error {
	path := "/" + string(AppendFolded(nil, []byte(alias)))
	for _, own := range OwnPaths {
		if strings.HasPrefix(path, own) {
			return fmt.Errorf("paths under %s are Hopring's own; choose another", own)
		}
	}
	return nil
}

func checkSegment(segment string) error {
	switch segment {
	case "":
		return errors.New("may have a / only between two segments")
	case ".", "..":
		return fmt.Errorf("may not have the segment %q, which browsers remove", segment)
	}
	for i, r := range segment {
		if !isAliasBase(r) && (i == 0 || !isAliasModifier(r)) {
			return fmt.Errorf("may not contain %q; use letters, digits, emoji, - _ . ~ + @ and /", r)
		}
	}
	return nil
}

func isAliasBase(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.~+@〇", r) || isEmoji(r)
}

// isAliasModifier accepts what only makes sense after another character: vowel
// signs and accents, the joiners of Persian and of emoji, and the tags of flags.
func isAliasModifier(r rune) bool {
	return unicode.IsMark(r) || unicode.Is(unicode.Join_Control, r) || 0xE0020 <= r && r <= 0xE007F
}

// isEmoji takes the emoji blocks whole, so that next year's emoji are aliases too.
func isEmoji(r rune) bool {
	return 0x1F000 <= r && r <= 0x1FAFF ||
		0x2100 <= r && r <= 0x2BFF && unicode.Is(unicode.So, r) ||
		strings.ContainsRune("©®‼⁉↔⤴⤵◻◼◽◾〰〽㊗㊙", r)
}
