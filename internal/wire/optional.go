// Package wire holds the JSON shapes of the REST API, which the server and the client share.
package wire

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/goccy/go-json"
)

// Optional is a field for which being left out and being null mean different things.
type Optional[T any] struct {
	// Given is true for null too, and then Value is the zero value.
	Given, Null bool
	Value       T
}

// Set returns a field with a value.
func Set[T any](value T) Optional[T] { return Optional[T]{Given: true, Value: value} }

// Null returns a field that is null.
func Null[T any]() Optional[T] { return Optional[T]{Given: true, Null: true} }

// IsZero makes omitzero leave out a field that was not given.
func (o Optional[T]) IsZero() bool { return !o.Given }

// MarshalJSON writes the value, or null.
func (o Optional[T]) MarshalJSON() ([]byte, error) {
	if o.Null {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSON is called only for a field that is there.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	*o = Optional[T]{Given: true, Null: string(data) == "null"}
	return json.Unmarshal(data, &o.Value)
}

// Schema describes the field as T or null.
func (Optional[T]) Schema(r huma.Registry) *huma.Schema {
	schema := r.Schema(reflect.TypeFor[T](), false, "")
	schema.Nullable = true
	return schema
}
