package main

import (
	"os"
	"runtime/debug"
)

// ballast is never written to, so it takes no memory. It only counts towards the size of the heap.
var ballast []byte //nolint:unused // Holding it is its use.

// tuneCollector lets the heap grow by 32 MB and a quarter between collections, unless GOGC says otherwise. By default a small
// heap is collected many times a second, and a large one, which is mostly caches, takes twice their size.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 128<<20)
		debug.SetGCPercent(25)
	}
}
