//go:build !linux

package main

import "syscall"

// childAttributes keeps Ctrl-C from reaching a node twice.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
