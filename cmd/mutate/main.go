// Mutate checks that a Go module's tests catch bugs, by putting bugs in.
//
// Usage:
//
//	mutate run [packages]           test the mutants
//	mutate list [packages]          list them
//	mutate show ID                  show one
//	mutate exec ID -- COMMAND...    run a command on one
//	mutate name ID NAME             write one into mutants.toml
//	mutate merge REPORT...          join the reports of shards
//	mutate evidence --base REF      gather the proof that a change needs
//
// See docs/mutate.md for the manual.
package main

import "github.com/redhanded-go/redhanded/mutants/cli"

func main() { cli.Main() }
