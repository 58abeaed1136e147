package gotool

import (
	"fmt"
	"slices"
	"strings"
)

// Flags are the flags of go test, parted as go test parts them.
type Flags struct {
	// Build is for go list and go test -c.
	Build []string
	// Test is for the test binary.
	Test []string
	// Exec is the program that runs the test binary, if there is one.
	Exec []string
	// given has the value of every flag, those in GOFLAGS too.
	given map[string]string
}

var (
	testSwitches = strings.Fields("benchmem failfast fullpath short v")
	testValues   = strings.Fields("bench benchtime count cpu parallel run shuffle skip timeout")
	buildValues  = strings.Fields(`asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix
		ldflags mod modfile overlay p pgo pkgdir tags toolexec exec`)
	buildSwitches = strings.Fields("a asan buildvcs cover linkshared modcacherw msan race trimpath")
	// dropped and droppedValues only ask for more output.
	dropped       = strings.Fields("json work x")
	droppedValues = strings.Fields("blockprofile coverprofile cpuprofile memprofile mutexprofile outputdir trace vet")
	// refused would stop the tests from running, or never let them end.
	refused = strings.Fields("c n o list fuzz")
)

// ParseFlags parts GOFLAGS and then args, which are as on go test's command line.
func ParseFlags(goflags string, args []string) (Flags, error) {
	f := Flags{given: map[string]string{}}
	if err := f.parse(Words(goflags)); err != nil {
		return Flags{}, fmt.Errorf("GOFLAGS: %w", err)
	}
	// The go command reads these from GOFLAGS itself, and drops the ones that
	// belong to its other subcommands.
	f.Build = nil
	f.Test = slices.DeleteFunc(f.Test, func(flag string) bool { return !strings.HasPrefix(flag, "-test.") })
	return f, f.parse(args)
}

func (f *Flags) parse(args []string) error {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			f.Test = append(f.Test, args[i]) // the value of a flag that the tests define
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		name = strings.TrimPrefix(name, "test.")
		if !hasValue {
			value = "true"
			if slices.Contains(testValues, name) || slices.Contains(buildValues, name) || slices.Contains(droppedValues, name) {
				if i++; i == len(args) {
					return fmt.Errorf("the flag -%s needs a value", name)
				}
				value = args[i]
			}
		}
		f.given[name] = value
		switch {
		case name == "args":
			f.Test = append(f.Test, args[i+1:]...)
			return nil
		case slices.Contains(refused, name):
			return fmt.Errorf("the flag -%s does not run the tests to an end: leave it out", name)
		case name == "exec":
			f.Exec = Words(value)
		case slices.Contains(dropped, name) || slices.Contains(droppedValues, name):
		case slices.Contains(testSwitches, name) || slices.Contains(testValues, name):
			f.Test = append(f.Test, "-test."+name+"="+value)
		case slices.Contains(buildSwitches, name) || slices.Contains(buildValues, name):
			f.Build = append(f.Build, "-"+name+"="+value)
		default:
			f.Test = append(f.Test, args[i])
		}
	}
	return nil
}

// Has reports whether a flag was given, and not as false.
func (f Flags) Has(name string) bool {
	value, ok := f.given[name]
	return ok && value != "false"
}

// Words splits a list of flags at spaces that are not in quotes.
func Words(list string) []string {
	var (
		words []string
		word  strings.Builder
		quote rune
	)
	for _, r := range list + " " {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || !strings.ContainsRune(" \t\r\n", r):
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if word.Len() > 0 {
		words = append(words, strings.TrimSpace(word.String()))
	}
	return words
}
