// Vet type-checks packages from source, and runs the analyzers of go vet on them.
//
// For another system, go vet first compiles every dependency, which takes six
// times as long. Build this program for the host, and run it with GOOS set.
package main

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/suite/vet"
)

func main() { multichecker.Main(vet.Suite...) }
