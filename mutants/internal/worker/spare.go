package worker

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// These bound the spare workers. Each limit is for one processor.
const (
	maxSpares   = 128
	spareMemory = 2 << 30
	spareDisk   = 1 << 30
)

// supervisorMemory estimates what a worker needs besides its test process.
const supervisorMemory = 3 << 20

// usualBinary estimates the size of a test binary before one has been built.
const usualBinary = 12 << 20

// spareBinaries is the number of test binaries that a spare worker keeps.
const spareBinaries = 4

// Spares returns workers that may run tests while those of the pool's workers wait.
// There are as many as fit if each runs the given number of suites, in processes
// that need the given memory. They take at most half of the free memory. A spare worker
// costs nothing until it is used. Spares must not be called while a worker is running.
func (p *Pool) Spares(suites int, memory int64) []*Worker {
	if !p.AllowSpares {
		return nil
	}
	binary := cmp.Or(p.largestBinary(), usualBinary)
	disk := p.snapshot.Size() + int64(min(max(suites, 1), spareBinaries))*binary
	room := min(spareMemory, freeMemory()/2/int64(len(p.Workers)))
	each := min(maxSpares, room/(memory+supervisorMemory), spareDisk/disk)
	n := min(int(each)*len(p.Workers), MaxWorkers-len(p.Workers))
	for len(p.spares) < n {
		p.spares = append(p.spares, p.newWorker(len(p.Workers)+len(p.spares)))
	}
	return p.spares[:n]
}

// largestBinary returns the size of the largest test binary that the pool's workers have run, or
// zero. No worker may be running during the call.
func (p *Pool) largestBinary() (size int64) {
	for _, w := range p.Workers {
		for _, info := range w.binaries {
			size = max(size, info.Size())
		}
	}
	return size
}

func (p *Pool) newWorker(index int) *Worker {
	return &Worker{pool: p, index: index, dir: filepath.Join(p.scratch.Dir, fmt.Sprintf("w%03d", index))}
}

// dropBinaries makes room for another test binary if w is a spare worker.
func (w *Worker) dropBinaries() error {
	if !w.isSpare() || len(w.binaries) < spareBinaries {
		return nil
	}
	clear(w.binaries)
	return tree.Remove(filepath.Join(w.dir, "bin"))
}

func (w *Worker) isSpare() bool { return w.index >= len(w.pool.Workers) }
