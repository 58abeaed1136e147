// Package childpipe makes pipes for the output of a child process. A read from such a
// pipe can have a deadline, even on Windows.
package childpipe
