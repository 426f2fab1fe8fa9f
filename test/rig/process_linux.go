package rig

import "syscall"

// attributes ends a process with its parent, so that a test that times out leaves nothing running.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
