package drain

import (
	"maps"
	"os"
	"slices"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// fileName returns the kernel's name for an open file, or "" if f is nil.
func fileName(f *os.File) (name string) {
	control(f, func(fd uintptr) { name = proc.FileName(os.Getpid(), int(fd)) })
	return name
}

// sampleHolders returns a sample of the candidates that hold the output.
func sampleHolders(candidates []proc.Stat, output *streams) sample {
	pipes := heldPipes(output.readEnds())
	if output.terminal != nil {
		pipes = append(pipes, proc.Pipe(fileName(output.terminal)))
	}
	// Files that the command inherited are not work that it left for its holders.
	inherited := slices.AppendSeq([]string{output.stdinName}, maps.Values(proc.FileNames(os.Getpid())))
	s := sampler{inherited: inherited, seen: make(map[int]bool)}
	for isOutput := true; len(pipes) > 0; isOutput = false {
		writers := slices.DeleteFunc(slices.Clone(candidates), func(p proc.Stat) bool {
			return s.seen[p.PID] || len(writeEnds(p.PID, pipes)) == 0
		})
		s.inputPipes = nil
		for _, p := range writers {
			s.add(p, isOutput)
		}
		for _, p := range writers {
			if s.seen[p.Parent] {
				continue // It is among the descendants of another writer.
			}
			for _, descendant := range proc.Descendants(p.PID) {
				s.add(descendant, false)
			}
		}
		pipes = s.inputPipes
	}
	return s.sample
}

// A sampler builds a sample.
type sampler struct {
	sample
	inherited  []string
	seen       map[int]bool
	inputPipes []proc.Pipe // the pipes whose writers are to be added next
}

func (s *sampler) add(p proc.Stat, isHolder bool) {
	if s.seen[p.PID] {
		return
	}
	s.seen[p.PID] = true
	if isHolder && s.holder.PID == 0 {
		s.holder = p
	}
	activity := proc.ReadActivity(p.PID)
	s.CPU += activity.CPU
	s.Written += activity.Written
	s.Running = s.Running || activity.Running
	for _, in := range proc.Inputs(p.PID, s.inherited) {
		s.unreadInput = s.unreadInput || in.Unread
		if !in.Stdin || in.Pipe == "" {
			continue
		}
		s.inputPipes = append(s.inputPipes, in.Pipe)
		// A daemon that waits on a named pipe is waiting for requests, not for more output.
		if isHolder && in.Pipe.Unnamed() {
			s.filter = true
			s.inputEnded = s.inputEnded || in.Ended
		}
	}
}
