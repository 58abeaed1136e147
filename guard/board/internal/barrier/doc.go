// Package barrier makes a worker wait until its PID has been recorded.
//
// The worker starts as a copy of the running program. It waits for a byte on a
// socket and then executes the command, which keeps the PID. A shell could wait
// as well, but would drop environment variables with unusual names.
//
// This package imports so little that it is initialized before most of the
// program, which makes the copy cheap. It handles the usual case, and leaves the
// rest to package keeper.
package barrier

// Role is the first argument of a copy that waits. The other arguments are the
// socket's descriptor, the program's path, and the command's arguments. An empty
// path means that the program is to be found in PATH.
const Role = "redhanded-guard-barrier"
