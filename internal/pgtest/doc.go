// Package pgtest gives a test a real PostgreSQL server, and a proxy that can
// break the connections to it. It needs Linux.
package pgtest
