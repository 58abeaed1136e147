package platform_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/internal/platform"
	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// BenchmarkPathsOfMacOS compares them with the paths of Linux, on packages of the standard library.
func BenchmarkPathsOfMacOS(b *testing.B) {
	defer func(name string) { platform.Name = name }(platform.Name)
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(b, err)
	for _, pkg := range []string{"encoding/csv", "text/scanner"} {
		b.Run(pkg, func(b *testing.B) {
			dir := b.TempDir()
			require.NoError(b, os.CopyFS(dir, os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src", pkg))))
			require.NoError(b, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/m\n\ngo 1.26\n"), 0o600))
			wall, cpu := map[string]time.Duration{}, map[string]time.Duration{}
			run := func(name string) (missed []string) {
				platform.Name = name
				began, used := time.Now(), cpuTime()
				result, err := mutants.Run(b.Context(), mutants.Options{Dir: dir, Jobs: 2, NoCache: true})
				require.NoError(b, err)
				wall[name] += time.Since(began)
				cpu[name] += cpuTime() - used
				for _, o := range result.Outcomes {
					if o.Status == mutant.Survived {
						missed = append(missed, o.ID)
					}
				}
				return missed
			}
			run("linux") // Neither pays for the dependencies.
			run("darwin")
			clear(wall)
			clear(cpu)
			for b.Loop() {
				require.Equal(b, run("linux"), run("darwin"))
			}
			b.ReportMetric(float64(wall["darwin"])/float64(wall["linux"]), "times-elapsed")
			b.ReportMetric(float64(cpu["darwin"])/float64(cpu["linux"]), "times-cpu")
		})
	}
}

// cpuTime includes the descendants that have been waited for.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		must(syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
