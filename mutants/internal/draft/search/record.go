package search

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxRecords is the number of calls of one function that are looked at, and
	// maxRecorded is the size of the largest argument that is kept.
	maxRecords  = 400
	maxRecorded = 1500
)

// recorder notes the calls that the package's own tests make.
var recorder struct {
	sync.Mutex
	// catalog is nil until the API is known, and during a search.
	*catalog
	counts map[int]int
	// made holds the latest calls that a test has made itself, with the steps since.
	made []*value
}

// Declare makes the API known. From then on, [Record] writes calls to a file.
func Declare(api *API) {
	recorder.Lock()
	defer recorder.Unlock()
	recorder.catalog, recorder.counts = newCatalog(api), map[int]int{}
}

// Record notes a call of the function with the given index in the API. The build for a
// search calls it at the start of that function.
//
// It cannot see where a value with private fields came from. It guesses that the latest
// call which returns such a value has made it. A wrong guess only gives another input.
func Record(index int, args ...any) {
	if searching {
		return
	}
	r := &recorder
	r.Lock()
	defer r.Unlock()
	if r.catalog == nil || r.counts[index] >= maxRecords {
		return
	}
	r.counts[index]++
	f := r.funcs[index]
	v := &value{Form: call, Index: index, Parts: make([]*value, len(args))}
	var used []*value
	for i := len(args) - 1; i >= 0; i-- {
		x := reflect.New(f.in[i]).Elem()
		if args[i] != nil {
			x.Set(reflect.ValueOf(args[i]))
		}
		d := describer{catalog: r.catalog, budget: maxRecorded}
		d.opaque = func(x reflect.Value) *value { return d.guess(x, r.made, &used) }
		part, ok := d.describe(x)
		if !ok || part == nil && (i == 0 && f.Method || !r.canName(f.in[i])) {
			return
		}
		v.Parts[i] = part
	}
	// A lost record only gives the search less to start from.
	path := filepath.Join(r.Dir, recordsFile)
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = file.WriteString((&input{Call: v}).key() + "\n")
		file.Close()
	}
	if _, caller, _, _ := runtime.Caller(2); !strings.HasSuffix(caller, "_test.go") {
		return
	}
	if f.Method && f.mayChangeReceiver() && len(used) > 0 && len(used[len(used)-1].Steps) < maxSteps {
		step, receiver := v.clone(), used[len(used)-1]
		if step.Parts[0] = nil; base(r.typeOf(receiver)) == base(f.in[0]) {
			receiver.Steps = append(receiver.Steps, step)
		}
	}
	if len(f.out) > 0 && !f.Method && v.size() < maxRecorded {
		r.made = append(r.made[max(len(r.made)-20, 0):], v)
	}
}

// guess returns a recipe for a value that has no literal, or nil. It may take one of the
// calls that were made and are not yet used.
func (c *catalog) guess(x reflect.Value, made []*value, used *[]*value) *value {
	switch x := x.Interface().(type) {
	case time.Time:
		if 0 < x.Year() && x.Year() < 9999 {
			return &value{Type: c.index[timeType], Int: x.Unix()}
		}
	case interface {
		io.ReaderAt
		Size() int64
		Len() int
	}:
		if pkg := base(reflect.TypeOf(x)).PkgPath(); (pkg == "strings" || pkg == "bytes") && x.Size() < maxRecorded {
			text := &value{Type: c.index[stringType], Text: make([]byte, x.Size())}
			_, _ = x.ReadAt(text.Text, 0) // these readers fail only at their end
			return c.asReader(text)
		}
	}
	for _, v := range slices.Backward(made) {
		out := c.typeOf(v)
		if c.funcs[v.Index].produces(out) && base(out) == base(x.Type()) && !slices.Contains(*used, v) {
			*used = append(*used, v)
			return v.clone()
		}
	}
	return nil
}

func (c *catalog) asReader(text *value) *value {
	return &value{Form: call, Index: len(c.Funcs), Parts: []*value{text}}
}

// recorded returns the distinct calls that the tests have made.
func recorded(dir string) (inputs []*input) {
	data, _ := os.ReadFile(filepath.Join(dir, recordsFile)) // the tests may have made no call
	// Parallel tests write in any order.
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(data)))) {
		if in := new(input); json.Unmarshal([]byte(line), in) == nil {
			inputs = append(inputs, in)
		}
	}
	return inputs
}
