// Package socket makes small reads and writes on a TCP connection cheaper.
//
// Invariant: a connection behaves as it did, so long as one goroutine at a time reads it, and one writes.
package socket
