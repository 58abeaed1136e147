// Mutate checks that a Go module's tests catch bugs, by putting bugs in.
//
// Usage:
//
//	mutate run [packages]           test the mutants
//	mutate list [packages]          list the mutants
//	mutate show ID                  show a mutant
//	mutate exec ID -- COMMAND...    run a command on a mutant
//	mutate name ID NAME             write a mutant into mutants.toml
//	mutate merge REPORT...          join the reports of shards
//	mutate evidence --base REF      gather the proof that a change needs
//
// See docs/tutorial.md for an introduction, and docs/mutate.md for the manual.
package main

import "github.com/redhanded-go/redhanded/mutants/cli"

func main() { cli.Main() }
