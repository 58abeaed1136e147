// Package platform lets a test on Linux take the paths that macOS takes.
package platform

import "runtime"

// Name is [runtime.GOOS]. Code that is compiled for every system tests Name
// instead, and so do the features that only Linux has: supervisors, the search
// for the holders of a pipe, inotify, and the log of system calls.
//
// A test may set Name to "darwin" while no other test is running. That has no
// effect on other processes, or on what package proc reads.
var Name = runtime.GOOS
