//go:build race

package test

// The nodes are where races would be.
func init() { buildFlags = []string{"-race"} }
