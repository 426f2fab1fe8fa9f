// Package linktest gives tests the cases that the destination and forwarding rules must meet.
package linktest

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The cases are model-written.
//
//go:embed *.json
var files embed.FS

// Case is what an owner submits, perhaps a visitor's query, and the right Location.
type Case struct {
	ID, URL, Query string
	// Location is empty if the URL must be refused.
	Location string
}

// Destinations returns the cases for what may be a destination.
func Destinations(t testing.TB) []Case {
	var cases []Case
	for _, row := range read[struct {
		Case
		Expect string
		Repeat struct {
			Prefix, Unit string
			Count        int
		} `json:"url_repeat"`
	}](t, "destinations.json") {
		row.URL += row.Repeat.Prefix + strings.Repeat(row.Repeat.Unit, row.Repeat.Count)
		if row.Expect == "exact" {
			row.Location = row.URL
		}
		cases = append(cases, row.Case)
	}
	return cases
}

// Forwarding returns the cases for a visitor's query.
func Forwarding(t testing.TB) []Case { return read[Case](t, "forwarding.json") }

func read[T any](t testing.TB, name string) (rows []T) {
	data, err := files.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &rows)
	}
	if err != nil || len(rows) == 0 {
		t.Fatalf("%s: %d cases, %v", name, len(rows), err)
	}
	return rows
}

// Public returns a file of other people's test data, which is kept beside the
// checkout at root, or skips the test if it is not there.
func Public(t testing.TB, root, name string) []byte {
	data, err := os.ReadFile(filepath.Join(root, "../shared/cases/public", name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the public data set %s is not here", name)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}
