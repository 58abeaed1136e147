package report_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func asHTML(t *testing.T, r *mutant.Result) string {
	return written(t, func(w io.Writer) error { return report.HTML(w, r, mutant.Gate{}.Decide(r)) })
}

func TestHTMLEscapesTheUsersText(t *testing.T) {
	r := marked()
	r.Root = "/src/<b id=loose>"
	page := asHTML(t, r)
	assert.NotContains(t, page, "<b id=loose>")
	assert.Equal(t, 2, strings.Count(page, "</script>"))
}

// large returns a result with the given number of mutants, in files of 200 lines.
// Each mutant has its own failure message, and a random quarter of 400 tests reaches each line.
func large(mutants int) *mutant.Result {
	random := rand.New(rand.NewPCG(1, 2))
	var tests []mutant.Test
	for i := range 400 {
		tests = append(tests, mutant.Test{Package: "example.com/shop", Name: fmt.Sprint("Test", i), File: "shop_test.go", Line: i + 1})
	}
	b := build("go.mod", "")
	for f := range mutants / 200 {
		file := fmt.Sprintf("p%d/f%d.go", f/5, f)
		var code []string
		for range 200 {
			code = append(code, fmt.Sprintf("count%x > limit%x", random.Uint32(), random.Uint32()))
		}
		b.Sources[file] = "\tif " + strings.Join(code, " { return nil }\n\tif ") + " {}\n"
		for line, before := range code {
			covering := slices.DeleteFunc(slices.Clone(tests), func(mutant.Test) bool { return random.IntN(4) > 0 })
			v := survived("it differed and no test noticed", covering...)
			if line%5 > 0 {
				v.Status, v.KilledBy = mutant.Killed, covering[:1]
				v.Reason = fmt.Sprintf("shop_test.go:%d: got %x, want %x", line, random.Uint64(), random.Uint64())
			}
			b.add(fmt.Sprintf("%012x", random.Int64N(1<<48)), file, fmt.Sprint("F", line/10), before, "!("+before+")", v)
		}
	}
	return b.done()
}

func TestHTMLOfALargeRunIsSmall(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped the large report: -short")
	}
	assert.Less(t, len(asHTML(t, large(20_000))), 10_000_000)
}

func TestHTMLCommandsComeFromTheOptions(t *testing.T) {
	exec := func(m mutant.Mutant) report.ExecCommand {
		return report.ExecCommand{Args: []string{"mymutate", "exec", m.ID, "--tags=slow"}, GoFlags: []string{"-tags=slow"}}
	}
	page := written(t, func(w io.Writer) error {
		return report.HTMLWith(w, shop(), mutant.Decision{}, report.HTMLOptions{Exec: exec})
	})
	var encoded []byte
	require.NoError(t, json.Unmarshal([]byte(regexp.MustCompile(`application/json">(.*?)<`).FindStringSubmatch(page)[1]), &encoded))
	unzipped, err := gzip.NewReader(bytes.NewReader(encoded))
	require.NoError(t, err)
	data, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	assert.Contains(t, string(data), `mymutate exec a41f09c2 --tags=slow -- go test -tags=slow ./pay -run '^TestFee$'`)
	assert.Contains(t, string(data), `mymutate check a41f09c2 --tags=slow`)
	assert.Contains(t, string(data), `mymutate show a41f09c2 --tags=slow`)
}
