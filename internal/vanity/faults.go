// Package vanity holds the rules for vanity URLs: reading a file, where a
// request leads, and how versions move through environments. It does no I/O.
//
// Invariants: a version never changes; one that is live or waiting is never
// dropped; a host that was ever released stays a vanity site.
package vanity

import (
	"fmt"
	"strings"

	"hopring/internal/wire"
)

// maxFaults is more than anyone mends in one go.
const maxFaults = 1000

// Fault is one thing that is wrong with a file.
type Fault struct {
	Line int
	// Place is the subdomain and path, if the fault is in one.
	Place   string
	Message string
}

func (f Fault) Error() string {
	if f.Place == "" {
		return fmt.Sprintf("line %d: %s", f.Line, f.Message)
	}
	return fmt.Sprintf("line %d: %s: %s", f.Line, f.Place, f.Message)
}

// Faults is all that is wrong with a file, by line.
type Faults []Fault

// Error has the first few.
func (faults Faults) Error() string {
	const most = 5
	var texts []string
	for _, f := range faults[:min(len(faults), most)] {
		texts = append(texts, f.Error())
	}
	if len(faults) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(faults)-most))
	}
	return strings.Join(texts, "; ")
}

// Wire returns the faults as the API lists them.
func (faults Faults) Wire() (listed []wire.Fault) {
	for _, f := range faults {
		listed = append(listed, wire.Fault{Line: f.Line, Field: f.Place, Message: f.Message})
	}
	return listed
}
