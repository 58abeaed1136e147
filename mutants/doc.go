// Package mutants checks that tests catch bugs, by putting bugs in.
//
// [Run] makes small changes to a module's source, the mutants, and tells for
// each what go test would say of the changed source. It is all that the mutate
// command does, for programs that bring their own operators or reports:
//
//	opts, err := mutants.Configure(ctx, ".")
//	...
//	result, err := mutants.Run(ctx, opts)
//
// Data passes once through the stages, each a package under internal:
//
//	load → generate, named → select → weave → judge
//
// The user's files are never written to, except by [Name]. All work is done in
// copies, under the temporary folder.
//
// A program that imports this package is started again, by path, to supervise
// tests and to serve the go command's build cache. That is recognised while
// packages are initialised, so it asks nothing of main.
package mutants
