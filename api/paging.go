package api

import (
	"encoding/base64"
	"strings"

	"hopring/internal/link"
	"hopring/internal/wire"
)

// Paging asks for part of a list.
type Paging struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" maxLength:"2000" doc:"The next_cursor of the page before."`
}

// The prefix tells a cursor from other text.
const cursorPrefix = "c."

func (p Paging) position() ([]byte, error) {
	encoded, ours := strings.CutPrefix(p.Cursor, cursorPrefix)
	position, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || p.Cursor != "" && !ours {
		return nil, link.Invalid("cursor", "this is not a next_cursor from this list; leave it out to start again")
	}
	return position, nil
}

func paged[T any](items []T, next []byte) *body[wire.Page[T]] {
	page := wire.Page[T]{Items: append([]T{}, items...)}
	if next != nil {
		page.NextCursor = new(cursorPrefix + base64.RawURLEncoding.EncodeToString(next))
	}
	return &body[wire.Page[T]]{page}
}

// pageOf answers for a list that is sorted by name. read returns up to so many, from a name on.
func pageOf[T any](p Paging, read func(from string, limit int) []T, name func(T) string) (*body[wire.Page[T]], error) {
	from, err := p.position()
	if err != nil {
		return nil, err
	}
	items := read(string(from), p.Limit+1)
	if len(items) <= p.Limit {
		return paged(items, nil), nil
	}
	return paged(items[:p.Limit], []byte(name(items[p.Limit]))), nil
}

func newList[T any](items []T) *body[wire.List[T]] {
	return &body[wire.List[T]]{wire.List[T]{Items: append([]T{}, items...)}}
}
