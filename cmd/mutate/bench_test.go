//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"go/build"
	"go/version"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/mutants/report"
)

var modules = flag.String("modules", "", "more modules for BenchmarkRun, as directories with commas between them")

// A bench runs a real mutate on copies of modules.
type bench struct {
	*testing.B
	mutate string
}

func buildMutate(b *testing.B) string {
	mutate := filepath.Join(b.TempDir(), "mutate")
	bench{B: b}.timed(".", "go", "build", "-o", mutate, ".")
	return mutate
}

func (b bench) timed(dir string, args ...string) time.Duration {
	return b.measure(dir, args...).elapsed
}

// A usage is the time and memory that a command used. Its children count only in elapsed.
type usage struct {
	elapsed               time.Duration
	cpuSeconds, megabytes float64
}

func (b bench) measure(dir string, args ...string) (used usage) {
	var out strings.Builder
	cmd := exec.CommandContext(b.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &out
	start := time.Now()
	require.NoError(b, cmd.Start())
	// Until the process is reaped, the system keeps its own time apart from its children's.
	ended := make(chan error)
	go func() {
		ended <- unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	}()
	for running := (&process.Process{Pid: int32(cmd.Process.Pid)}); ; {
		select {
		case err := <-ended:
			require.NoError(b, err)
			times, err := running.Times()
			require.NoError(b, errors.Join(err, cmd.Wait()), out.String())
			used.elapsed, used.cpuSeconds = time.Since(start), times.User+times.System
			return used
		case <-time.After(50 * time.Millisecond):
			if memory, err := running.MemoryInfo(); err == nil {
				used.megabytes = max(used.megabytes, float64(memory.RSS)/1e6)
			}
		}
	}
}

// copyOf returns a module at a new path, which the build cache has not seen.
// source is a directory, or a package of the standard library.
func (b bench) copyOf(source string) string {
	dir := b.TempDir()
	if filepath.IsAbs(source) {
		require.NoError(b, os.CopyFS(dir, os.DirFS(source)))
		return dir
	}
	require.NoError(b, os.CopyFS(dir, os.DirFS(filepath.Join(build.Default.GOROOT, "src", source))))
	tests, err := filepath.Glob(filepath.Join(dir, "*_test.go"))
	require.NoError(b, err)
	for _, test := range tests {
		text, err := os.ReadFile(test)
		require.NoError(b, err)
		b.write(test, strings.Replace(string(text), `"`+source+`"`, `"example.com/`+source+`"`, 1))
	}
	b.write(filepath.Join(dir, "go.mod"), fmt.Sprintf("module example.com/%s\n\ngo %s\n", source, strings.TrimPrefix(version.Lang(runtime.Version()), "go")))
	return dir
}

func (b bench) write(file, text string) {
	require.NoError(b, os.MkdirAll(filepath.Dir(file), 0o755))
	require.NoError(b, os.WriteFile(file, []byte(text), 0o644))
}

// rate runs mutate with its default settings and no cache, and returns mutants a second.
func (b bench) rate(dir string, flags ...string) (rate, peak float64) {
	file := filepath.Join(b.TempDir(), "report.json")
	used := b.measure(dir, append([]string{b.mutate, "run", "--no-cache", "--json", file}, flags...)...)
	f, err := os.Open(file)
	require.NoError(b, err)
	defer f.Close()
	result, err := report.ReadJSON(f)
	require.NoError(b, err)
	return float64(len(result.Outcomes)) / used.elapsed.Seconds(), used.megabytes
}

// peerRate returns the mutants a second of gomutants. If that is not installed, it
// measures the compile engine on a tenth of the mutants.
func (b bench) peerRate(dir string) (rate float64, peer string) {
	if _, err := exec.LookPath("gomutants"); err != nil {
		rate, _ = b.rate(dir, "--engine", "compile", "--shard", "0/10")
		return rate, "compile"
	}
	file := filepath.Join(b.TempDir(), "report.json")
	elapsed := b.timed(dir, "gomutants", "--cache=off", "-o", file, "./...")
	data, err := os.ReadFile(file)
	require.NoError(b, err)
	var report struct {
		Mutants float64 `json:"mutants_total"`
	}
	require.NoError(b, json.Unmarshal(data, &report))
	return report.Mutants / elapsed.Seconds(), "gomutants"
}

func corpus() []string {
	sources := []string{
		"encoding/csv", "encoding/pem", "text/tabwriter", "text/scanner", "net/mail", "go/build/constraint", "encoding/base32",
	}
	return append(sources, strings.FieldsFunc(*modules, func(r rune) bool { return r == ',' })...)
}

// BenchmarkRun measures the whole command beside a peer.
func BenchmarkRun(b *testing.B) {
	mutate := buildMutate(b)
	var logs []float64
	for _, source := range corpus() {
		b.Run(filepath.Base(source), func(b *testing.B) {
			on := bench{b, mutate}
			on.timed(on.copyOf(source), "go", "test", "-vet=off", "./...") // neither pays for the dependencies
			for b.Loop() {
				rate, peak := on.rate(on.copyOf(source))
				peerRate, peer := on.peerRate(on.copyOf(source))
				b.ReportMetric(rate, "mutants/s")
				b.ReportMetric(peerRate, peer+"-mutants/s")
				b.ReportMetric(rate/peerRate, "times-"+peer)
				b.ReportMetric(peak, "MB")
				logs = append(logs, math.Log(rate/peerRate))
			}
		})
	}
	var sum float64
	for _, log := range logs {
		sum += log
	}
	fmt.Printf("geometric mean: %.1f times the peer\n", math.Exp(sum/float64(len(logs))))
}

// BenchmarkUnchanged measures a second run beside a warm go vet.
func BenchmarkUnchanged(b *testing.B) {
	mutate := buildMutate(b)
	for _, source := range append([]string{"encoding/csv", ""}, corpus()[5:]...) {
		b.Run(cmp.Or(strings.Trim(filepath.Base(source), "."), "20000-lines"), func(b *testing.B) {
			on := bench{b, mutate}
			dir := on.synthetic(shape{packages: 40, funcs: 50, tests: 5})
			if source != "" {
				dir = on.copyOf(source)
			}
			run, vet := []string{mutate, "run", "--cache", b.TempDir()}, []string{"sh", "-c", "go vet ./... || true"}
			on.timed(dir, run...)
			on.timed(dir, vet...)
			for b.Loop() {
				var ours, theirs time.Duration
				for range 5 {
					ours, theirs = ours+on.timed(dir, run...), theirs+on.timed(dir, vet...)
				}
				b.ReportMetric(ours.Seconds()/5, "s/run")
				b.ReportMetric(float64(ours)/float64(theirs), "times-vet")
			}
		})
	}
}

// A shape is the size of a synthetic module. A function has ten lines.
type shape struct{ packages, funcs, tests int }

// synthetic writes a module in which each package imports the first.
func (b bench) synthetic(s shape) string {
	dir := b.TempDir()
	b.write(filepath.Join(dir, "go.mod"), "module example.com/m\n\ngo 1.24\n")
	for p := range s.packages {
		var code, tests strings.Builder
		fmt.Fprintf(&code, "package p%d\n\n", p)
		if p > 0 {
			code.WriteString("import _ \"example.com/m/p0\"\n\n")
		}
		fmt.Fprintf(&tests, "package p%d\n\nimport \"testing\"\n\n", p)
		for f := range s.funcs {
			fmt.Fprintf(&code, "// F%d adds up.\nfunc F%[1]d(xs []int) int {\n\tsum := 0\n\tfor _, x := range xs {\n\t\tif x > 2 {\n\t\t\tsum += x\n\t\t}\n\t}\n\treturn sum\n}\n", f)
		}
		for t := range s.tests {
			fmt.Fprintf(&tests, "func Test%d(t *testing.T) {\n", t)
			for f := t % s.funcs; f < s.funcs; f += s.tests {
				fmt.Fprintf(&tests, "\tif F%d([]int{1, 3, 4}) != 7 {\n\t\tt.Fail()\n\t}\n", f)
			}
			tests.WriteString("}\n")
		}
		b.write(filepath.Join(dir, fmt.Sprint("p", p), "code.go"), code.String())
		b.write(filepath.Join(dir, fmt.Sprint("p", p), "code_test.go"), tests.String())
	}
	return dir
}

// BenchmarkSince measures a change of 20 lines in a module of 20,000, beside
// go test of the package that it touches.
func BenchmarkSince(b *testing.B) {
	on := bench{b, buildMutate(b)}
	for b.Loop() {
		dir, cache := on.synthetic(shape{packages: 40, funcs: 50, tests: 5}), b.TempDir()
		on.timed(dir, "sh", "-c", "git init -q && git add . && git -c user.name=b -c user.email=b@example.com commit -qm base")
		run := []string{on.mutate, "run", "--since", "HEAD", "--cache", cache}
		b.ReportMetric(on.timed(dir, run...).Seconds(), "s/first-run")
		on.timed(dir, "sed", "-i", `1,210s/x > 2/x >= 3/`, "p7/code.go")
		b.ReportMetric(on.timed(dir, run...).Seconds(), "s/run")
		b.ReportMetric(on.timed(dir, "go", "test", "-count=1", "./p7").Seconds(), "s/go-test")
	}
}

// BenchmarkShards measures how evenly four shards share many packages.
func BenchmarkShards(b *testing.B) {
	on := bench{b, buildMutate(b)}
	dir := on.synthetic(shape{packages: 12, funcs: 20, tests: 5})
	on.timed(dir, on.mutate, "run", "--no-cache", "--shard", "0/100")
	for b.Loop() {
		var slowest, sum time.Duration
		for i := range 4 {
			elapsed := on.timed(dir, on.mutate, "run", "--no-cache", "--shard", fmt.Sprint(i, "/4"))
			slowest, sum = max(slowest, elapsed), sum+elapsed
		}
		b.ReportMetric(4*float64(slowest)/float64(sum), "slowest/mean")
	}
}

// BenchmarkGrowth measures what ten times the input costs.
func BenchmarkGrowth(b *testing.B) {
	mutate := buildMutate(b)
	for name, sizes := range map[string][2]shape{
		"packages": {{4, 10, 5}, {40, 10, 5}},
		"tests":    {{1, 20, 100}, {1, 20, 1000}},
		"file":     {{1, 100, 5}, {1, 1000, 5}},
	} {
		b.Run(name, func(b *testing.B) {
			on := bench{b, mutate}
			for b.Loop() {
				small := on.measure(on.synthetic(sizes[0]), mutate, "run", "--no-cache")
				large := on.measure(on.synthetic(sizes[1]), mutate, "run", "--no-cache")
				b.ReportMetric(large.cpuSeconds, "own-s")
				b.ReportMetric(large.megabytes, "own-MB")
				b.ReportMetric(large.cpuSeconds/small.cpuSeconds, "times-own-time")
				b.ReportMetric(large.megabytes/small.megabytes, "times-own-memory")
				b.ReportMetric(float64(large.elapsed)/float64(small.elapsed), "times-elapsed")
			}
		})
	}
}
