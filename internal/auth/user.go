package auth

import (
	"fmt"
	"regexp"

	"golang.org/x/text/unicode/norm"

	"hopring/internal/link"
	"hopring/internal/pb"
)

// MaxName is the length of the longest user alias or key name, in bytes.
const MaxName = 100

// Roles are the roles' names, in the order of their numbers.
var Roles = [...]string{pb.Role_ROLE_USER: "user", pb.Role_ROLE_EDITOR: "editor", pb.Role_ROLE_ADMIN: "admin"}

var aliasPattern = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN._@+-]*$`)

// ParseAlias checks a user's alias and returns it in NFC.
func ParseAlias(raw string) (string, error) {
	alias := norm.NFC.String(raw)
	if len(alias) > MaxName || !aliasPattern.MatchString(alias) {
		return "", fmt.Errorf("must be letters and digits, with . _ @ + - after the first, and at most %d bytes", MaxName)
	}
	return alias, nil
}

// FoldAlias returns what an alias shares with its spellings in other letter cases.
func FoldAlias(alias string) string {
	return string(link.AppendFolded(nil, norm.NFC.Bytes([]byte(alias))))
}
