package search

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// A journal holds the try that is running, so that the next process knows what has ended this one.
type journal struct {
	file *os.File
	// input is the one that the file holds.
	input *input
	// lastMutant is the last mutant that ran. It may have left a lock held for a later try.
	lastMutant int
	tries      atomic.Int64
}

// An entry is the content of the journal.
type entry struct {
	input              *input
	mutant, lastMutant int
}

// openJournal returns the journal in dir, and the entry that an earlier process left there, or nil.
func openJournal(dir string) (*journal, *entry, error) {
	path := filepath.Join(dir, journalFile)
	var left *entry
	if data, err := os.ReadFile(path); err == nil {
		left = &entry{}
		header, rest, _ := strings.Cut(string(data), "\n")
		_, err := fmt.Sscan(header, &left.mutant, &left.lastMutant)
		if err != nil || json.NewDecoder(strings.NewReader(rest)).Decode(&left.input) != nil {
			left = nil
		}
	}
	file, err := os.Create(path)
	return &journal{file: file, lastMutant: original}, left, err
}

func (j *journal) note(in *input, mutant int) {
	j.tries.Add(1)
	text := fmt.Appendf(nil, "%9d %9d\n", mutant, j.lastMutant)
	if in != j.input {
		text = append(text, in.key()...)
	}
	_, _ = j.file.WriteAt(text, 0) // without the entry, a crash only repeats until the search gives up
	j.input = in
	if mutant >= 0 {
		j.lastMutant = mutant
	}
}

// watch ends the process if one try takes seconds. Such a try is blocked, or loops in
// code that counts no steps. The caller must call stop after the last try.
func (j *journal) watch() (stop func()) {
	const maxTicks = 20
	ticker, stopped := time.NewTicker(100*time.Millisecond), make(chan struct{})
	go func() {
		for last, ticks := int64(0), 0; ticks < maxTicks; ticks++ {
			select {
			case <-stopped:
				return
			case <-ticker.C:
			}
			if now := j.tries.Load(); now != last {
				last, ticks = now, 0
			}
		}
		os.Exit(3)
	}()
	return func() {
		ticker.Stop()
		close(stopped)
		j.file.Close()
	}
}

func load(dir, name string, v any) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

// store writes a file in one step.
func store(dir, name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
