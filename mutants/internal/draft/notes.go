package draft

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Notes are what earlier searches have found, by the IDs of the mutants. They only
// inform people, so notes that are missing or damaged are treated as none.
type Notes map[string]storedNote

type storedNote struct {
	Note
	// Source is the hash of the mutant's file at the time.
	Source string
}

// notesFile returns the file for the notes of the project at root, or "" if there is no cache.
func notesFile(opts mutants.Options, root string) string {
	userDir, err := os.UserCacheDir()
	if opts.NoCache || opts.Cache == "" && err != nil {
		return ""
	}
	// Package history removes the old files of this directory.
	dir := filepath.Join(cmp.Or(opts.Cache, filepath.Join(userDir, "redhanded")), "last-runs")
	return filepath.Join(dir, hash(root)+".drafts.json")
}

func hash(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// LoadNotes returns the notes of the project at root.
func LoadNotes(opts mutants.Options, root string) Notes {
	var notes Notes
	data, _ := os.ReadFile(notesFile(opts, root))
	if json.Unmarshal(data, &notes) != nil || notes == nil {
		return Notes{}
	}
	return notes
}

// SaveNotes adds the notes of r, which has drafts for the result run, to those in the cache.
func (r *Result) SaveNotes(opts mutants.Options, run *mutant.Result) error {
	file := notesFile(opts, run.Root)
	if file == "" {
		return nil
	}
	notes := LoadNotes(opts, run.Root)
	for _, o := range run.Outcomes {
		if note, ok := r.Notes[o.ID]; ok && note.Status != Untried {
			notes[o.ID] = storedNote{note, hash(run.Sources[o.Edits[0].File])}
		}
	}
	data, err := json.Marshal(notes)
	return cmp.Or(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, data, 0o600))
}

// Advise puts the notes into the advice of the gaps of r. It moves the gaps that have a
// draft to the front, and those that were searched in vain to the end. It ignores a
// note if its file has changed.
func (n Notes) Advise(r *mutant.Result) {
	if len(n) == 0 {
		return
	}
	hashes := map[string]string{}
	for file, text := range r.Sources {
		hashes[file] = hash(text)
	}
	byRank := map[int][]*mutant.Outcome{}
	for i := range r.Outcomes {
		if o := &r.Outcomes[i]; o.Gap > 0 {
			byRank[o.Gap] = append(byRank[o.Gap], o)
		}
	}
	noteOn := func(o *mutant.Outcome) Note {
		if n[o.ID].Source != hashes[o.Edits[0].File] {
			return Note{}
		}
		return n[o.ID].Note
	}
	var first, middle, last [][]*mutant.Outcome
	for rank := 1; byRank[rank] != nil; rank++ {
		gap := byRank[rank]
		isDrafted := func(o *mutant.Outcome) bool { return noteOn(o).Status == Drafted }
		drafted := slices.IndexFunc(gap, isDrafted)
		switch {
		case drafted >= 0:
			first = append(first, gap)
			if !slices.ContainsFunc(gap, func(o *mutant.Outcome) bool { return o.Leads && isDrafted(o) }) {
				for i, o := range gap {
					o.Leads = i == drafted
				}
			}
		case slices.ContainsFunc(gap, func(o *mutant.Outcome) bool { return noteOn(o).Status != InVain }):
			middle = append(middle, gap)
		default:
			last = append(last, gap)
		}
	}
	for i, gap := range slices.Concat(first, middle, last) {
		for _, o := range gap {
			o.Gap = i + 1
			switch note := noteOn(o); {
			case note.Status == Drafted:
				o.Advice = note.Text
			case note.Status != "" && o.Advice != "":
				o.Advice += "; no draft: " + note.Text
			case note.Status != "":
				o.Advice = "no draft: " + note.Text
			}
		}
	}
}
