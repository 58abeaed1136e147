// Package mutants checks that tests catch bugs, by putting bugs in.
//
// [Run] makes small changes to a module's source, called mutants. For each one
// it reports what go test would say of the changed source. A program with
// reports of its own can do all that the mutate command does:
//
//	opts, err := mutants.Configure(ctx, ".")
//	...
//	gate, err := opts.Gate()
//	...
//	result, err := mutants.Run(ctx, opts)
//	...
//	gate.Accept(result)
//	decision := gate.Decide(result)
//
// A program that only adds operators should use package cli instead.
//
// Only [Name] writes to the user's files. All other work is done in copies of
// the project, in the temporary directory.
//
// This package starts the importing program again, to supervise tests and to
// serve the go command's build cache. It recognizes those processes during
// package initialization, so main does not need to do anything.
package mutants
