package gotool

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Flags are the flags of go test, divided by the program that receives them.
type Flags struct {
	// Build is for go list and go test -c.
	Build []string
	// Test is for the test binary.
	Test []string
	// Exec is the program that runs the test binary, if there is one.
	Exec []string
	// Env has the environment entries that the go command needs to act on these flags.
	Env []string
	// given has the value of every flag, including those in GOFLAGS.
	given map[string]string
}

var (
	testSwitches = strings.Fields("benchmem failfast fullpath short v")
	testValues   = strings.Fields(`bench benchtime blockprofilerate count cpu fuzzminimizetime fuzztime
		memprofilerate mutexprofilefraction parallel run shuffle skip timeout`)
	buildValues = strings.Fields(`asmflags buildmode compiler covermode coverpkg gccgoflags gcflags installsuffix
		ldflags mod modfile overlay p pgo pkgdir tags toolexec exec`)
	buildSwitches = strings.Fields("a asan buildvcs cover linkshared modcacherw msan race trimpath")
	// dropped and droppedValues only ask for more output, or for another form of it.
	dropped       = strings.Fields("artifacts json work x")
	droppedValues = strings.Fields(`blockprofile coverprofile cpuprofile debug-actiongraph debug-runtime-trace
		debug-trace memprofile mutexprofile outputdir trace vet`)
	// refused are the flags with which tests do not run, or never end.
	refused = strings.Fields("c n o list fuzz")
)

var jsonFlag = regexp.MustCompile(`(^|\s)['"]?--?json(=[^\s'"]*)?['"]?(\s|$)`)

// ParseFlags parses GOFLAGS and then args, which are as on go test's command line.
func ParseFlags(goflags string, args []string) (Flags, error) {
	f := Flags{given: map[string]string{}}
	if err := f.parse(Words(goflags)); err != nil {
		return Flags{}, fmt.Errorf("GOFLAGS: %w", err)
	}
	// With -json, go list and the compiler would print in a form that is not expected.
	if _, ok := f.given["json"]; ok {
		// The go command takes an empty variable for an unset one, hence the space.
		f.Env = []string{"GOFLAGS= " + jsonFlag.ReplaceAllString(goflags, " ")}
	}
	// The go command reads the build flags from GOFLAGS itself. It ignores the
	// flags there that belong to its other subcommands.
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
			if slices.Contains(slices.Concat(testValues, buildValues, droppedValues), name) {
				i++
				if i == len(args) {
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

// Has reports whether a flag was given with a value other than false.
func (f Flags) Has(name string) bool {
	value, ok := f.given[name]
	return ok && value != "false"
}

// Run returns the pattern of the flag -run, or "".
func (f Flags) Run() string { return f.given["run"] }

// Skip returns the pattern of the flag -skip, or "".
func (f Flags) Skip() string { return f.given["skip"] }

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

// Tags returns the build tags that the flags set.
func (f Flags) Tags() []string {
	tags := strings.FieldsFunc(f.given["tags"], func(r rune) bool { return r == ',' || r == ' ' })
	for _, name := range []string{"race", "msan", "asan"} {
		if f.Has(name) {
			tags = append(tags, name)
		}
	}
	return tags
}
