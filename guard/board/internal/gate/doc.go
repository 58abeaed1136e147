// Package gate starts a process that does nothing until its parent says so,
// and exits if its parent dies first.
//
// The process is a copy of the running program, which waits on a socket and
// then execs the command, keeping its PID. A shell could wait as well, but
// would drop environment variables whose names it does not like.
package gate
