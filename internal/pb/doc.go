// Package pb holds the protobuf messages that Hopring stores and sends between
// nodes. Edit the .proto files and run scripts/generate.
//
// Invariants: a field number is never reused, and encoded bytes are never
// hashed. Times are Unix milliseconds.
package pb
