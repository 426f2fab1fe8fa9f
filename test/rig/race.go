//go:build race

package rig

// The nodes are where races would be.
func init() { buildFlags = []string{"-race"} }
