package delta

import (
	"cmp"
	"slices"
	"strings"
)

// A Waiver is a part of a change that can make the gate easier to pass.
type Waiver struct {
	File string `json:"file"`
	// What is a phrase, such as "deletes TestFee".
	What string `json:"what"`
}

// Waivers returns the ignore comments that were added or removed, and the tests
// that were deleted, skipped or otherwise kept from running.
func (c *Change) Waivers() (found []Waiver) {
	built := func(f *file) bool { return c.builds == nil || c.builds(f.name, f.text) }
	// A comment that moves with a renamed declaration is not reported.
	newName := map[*decl]string{}
	for _, p := range c.pairs {
		newName[p.base] = p.head.name()
		if p.base.isTest() && !p.head.isTest() {
			found = append(found, Waiver{p.head.file.name, "renames " + p.base.name() + " so that it does not run"})
		}
		if p.base.isTest() && built(p.base.file) && !built(p.head.file) {
			found = append(found, Waiver{p.head.file.name, "takes " + p.base.name() + " out of the build"})
		}
		if p.head.forTests && skips(p.head) > skips(p.base) {
			found = append(found, Waiver{p.head.file.name, "adds a Skip to " + p.head.name()})
		}
	}
	before, after := ignores(c.base, newName), ignores(c.head, nil)
	found = slices.Concat(found, surplus(after, before, "adds "), surplus(before, after, "removes "))
	for _, d := range c.removed {
		if d.isTest() {
			found = append(found, Waiver{d.file.name, "deletes " + d.name()})
		}
	}
	return found
}

func skips(d *decl) int { return strings.Count(d.tokens, ". Skip") }

// ignores lists the //mutate:ignore comments, each with the declaration that it is in or above.
func ignores(files []*file, newName map[*decl]string) (found []Waiver) {
	for _, f := range files {
		for _, group := range f.syntax.Comments {
			for _, comment := range group.List {
				if f.forTests || !strings.HasPrefix(comment.Text, "//mutate:ignore") {
					continue
				}
				what := strings.TrimSpace(comment.Text)
				lineStart := strings.LastIndex(f.text[:f.offset(comment.Pos())], "\n") + 1
				endsLater := func(d *decl) bool { return f.offset(d.node.End()) > lineStart }
				if i := slices.IndexFunc(f.decls, endsLater); i >= 0 {
					what += " (in " + cmp.Or(newName[f.decls[i]], f.decls[i].name()) + ")"
				}
				found = append(found, Waiver{f.name, what})
			}
		}
	}
	return found
}

// surplus returns the waivers that occur more often in these than in those, with verb prepended.
func surplus(these, those []Waiver, verb string) (found []Waiver) {
	spare := map[string]int{}
	for _, w := range those {
		spare[w.What]++
	}
	for _, w := range these {
		spare[w.What]--
		if spare[w.What] < 0 {
			found = append(found, Waiver{w.File, verb + w.What})
		}
	}
	return found
}
