package main

import "syscall"

// childAttributes keeps Ctrl-C from reaching a node twice, and stops the node if its parent is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
