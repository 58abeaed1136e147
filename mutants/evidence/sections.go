package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

// firstNames returns the names of the first few tests, to be put after their count.
func firstNames(tests []Test) string {
	var names []string
	for _, t := range tests[:min(len(tests), 3)] {
		names = append(names, span(cmp.Or(t.Name, t.Package)))
	}
	if len(tests) > len(names) {
		names = append(names, "…")
	}
	return ": " + strings.Join(names, ", ")
}

func (s *section) addTests(tests []Test, label string) {
	for _, t := range tests {
		which := span(t.Package) + " outside its tests"
		if t.Name != "" {
			which = span(t.Name) + " in " + span(t.Package)
		}
		s.details = append(s.details, item(label+": "+which, "text", t.Output))
	}
}

func (r *Report) testsSection() section {
	s := section{title: "Tests"}
	fresh, old := r.newFailures(), withResult(r.Failures, Fail)
	var line phrases
	line.add(len(fresh), "new failure", "new failures", firstNames(fresh))
	line.add(len(old), "failed before too", "failed before too", firstNames(old))
	if len(line) == 0 && r.untested > 0 {
		line.add(r.tested, "package passes", "packages pass", "")
	}
	line.add(r.untested, "unaffected package was not run", "unaffected packages were not run", "")
	s.line = line.or("all pass")
	if flaky := r.Mutants.FlakyTests; len(flaky) > 0 {
		s.line += "; " + text.Count(len(flaky), "is flaky", "are flaky")
	}
	if !r.failuresKnown {
		s.line = "no verdict"
	}
	s.addTests(withResult(fresh, Pass), "**new**, passes on the base")
	s.addTests(withResult(fresh, Absent), "**new**, not on the base")
	s.addTests(withResult(fresh, Skip), "**new**, skipped on the base")
	s.addTests(withResult(fresh, Build), "**new**, the base's tests do not build")
	s.addTests(old, "failed before, and kills no mutant")
	for _, t := range r.Mutants.FlakyTests {
		s.addTests([]Test{{Package: t.Package, Name: t.Name}}, "flaky")
	}
	return s
}

func (r *Report) newTestsSection() section {
	s := section{title: "New tests on the base"}
	red, green := withResult(r.NewTests, Fail), withResult(r.NewTests, Pass)
	unbuilt, skipped := withResult(r.NewTests, Build), withResult(r.NewTests, Skip)
	var line phrases
	line.add(len(red), "red", "red", firstNames(red))
	if len(red) == 0 && len(r.NewTests) > 0 {
		line = phrases{"none red"}
	}
	line.add(len(green), "green", "green", "")
	line.add(len(unbuilt), "does not build", "do not build", "")
	line.add(len(skipped), "skipped", "skipped", "")
	s.line = line.or("no test that passes is new, changed or red")
	s.addTests(red, "**red**")
	s.addTests(green, "green")
	s.addTests(unbuilt, "does not build")
	s.addTests(skipped, "skipped")
	return s
}

func (r *Report) revertsSection() section {
	s := section{title: "Reverts"}
	caught, missed := r.reverts(mutant.Killed, mutant.Timeout), r.reverts(mutant.Survived, mutant.NoCoverage)
	unbuilt, waived := r.reverts(mutant.CompileError), r.reverts(mutant.Ignored)
	open := r.reverts(mutant.RuntimeError, mutant.Pending)
	var line phrases
	if total := len(caught) + len(missed); total > 0 {
		line = phrases{fmt.Sprintf("%d of %d caught", len(caught), total)}
	}
	line.add(len(missed), "survived", "survived", "")
	line.add(len(open), "has no verdict", "have no verdict", "")
	line.add(len(unbuilt), "does not build alone", "do not build alone", "")
	line.add(len(waived), "waived", "waived", "")
	if len(line) == 0 && r.unfinished != nil {
		line = phrases{"no verdict"}
	}
	line.add(len(r.unreverted), "changed file has none", "changed files have none", "")
	s.line = line.or("none: no declaration that the base has was changed")

	for _, o := range slices.Concat(missed, open, caught, unbuilt, waived) {
		e := o.Edits[0]
		source := r.Mutants.Sources[e.File]
		place := fmt.Sprintf("%s:%d", e.File, strings.Count(source[:e.Start], "\n")+1)
		heading := fmt.Sprintf("%s in %s: %s", span(place), span(o.Func), describeRevert(o))
		s.details = append(s.details, item(heading, "diff", changedLines(source, e)))
	}
	for _, name := range slices.Sorted(maps.Keys(r.unreverted)) {
		s.details = append(s.details, item("no revert of "+span(name)+": "+r.unreverted[name], "", ""))
	}
	return s
}

func describeRevert(o mutant.Outcome) string {
	switch {
	case o.Status.Missed():
		return "**survived**, " + span(o.Reason)
	case o.Status == mutant.Killed && len(o.KilledBy) > 0:
		return "killed by " + span(cmp.Or(o.KilledBy[0].Name, o.KilledBy[0].Package))
	case o.Status.Caught():
		return "caught, " + span(o.Reason)
	case o.Status == mutant.CompileError:
		namesPackage := func(line string) bool { return strings.HasPrefix(line, "#") }
		lines := slices.DeleteFunc(strings.Split(o.Reason, "\n"), namesPackage)
		return "does not build alone, " + span(append(lines, "no reason is known")[0])
	case o.Status == mutant.Ignored:
		return "waived, " + span(o.Reason)
	}
	return "**no verdict**, " + span(cmp.Or(o.Reason, "it was not tried"))
}

// changedLines returns the lines that an edit removes and adds.
func changedLines(source string, e mutant.Edit) string {
	before := source[strings.LastIndex(source[:e.Start], "\n")+1 : e.Start]
	after, _, _ := strings.Cut(source[e.End:], "\n")
	whole := func(middle string) string { return strings.ReplaceAll(before+middle+after+"\n", "\r\n", "\n") }
	var out strings.Builder
	for line := range strings.Lines(udiff.Unified("", "", whole(source[e.Start:e.End]), whole(e.Text))) {
		header := line == "--- \n" || line == "+++ \n"
		if !header && (line[0] == '-' || line[0] == '+') && strings.TrimSpace(line[1:]) != "" {
			out.WriteString(line)
		}
	}
	return out.String()
}

func (r *Report) mutantsSection() section {
	s := section{title: "Mutants"}
	result := *r.Mutants
	isRevert := func(o mutant.Outcome) bool { return o.Operator == mutant.RevertOperator }
	result.Outcomes = slices.DeleteFunc(slices.Clone(result.Outcomes), isRevert)
	var named, passed, ignored int
	hasFindings := false
	for _, o := range result.Outcomes {
		hasFindings = hasFindings || !o.Passes() || o.Generated() && o.Status.Missed() && !o.Accepted
		if o.Status == mutant.Ignored {
			ignored++
		} else if o.Named != nil {
			named++
			if o.Passes() {
				passed++
			}
		}
	}
	var line phrases
	if r.unfinished != nil {
		line = phrases{"no verdict"}
		s.details = append(s.details, fenced("text", r.unfinished.Error(), 20, ""))
	}
	if named > 0 {
		line = append(line, fmt.Sprintf("named: %d of %d pass", passed, named))
	}
	if caught, total := result.Score(); total > 0 {
		line = append(line, fmt.Sprintf("on the changed lines: %d of %d caught", caught, total))
	}
	line.add(ignored, "ignored", "ignored", "")
	s.line = line.or("none")

	// The terminal report says enough about each survivor to write a test for it.
	var terminal strings.Builder
	if hasFindings && report.Terminal(&terminal, &result, r.ofMutants, report.TerminalOptions{}) == nil {
		_, findings, _ := strings.Cut(terminal.String(), "\n\n")
		for lines := range slices.Chunk(strings.Split(strings.TrimSpace(findings), "\n"), 40) {
			s.details = append(s.details, fenced("text", strings.Join(lines, "\n"), 40, ""))
		}
	}
	return s
}

func (r *Report) waiversSection() section {
	s := section{title: "Waivers"}
	var line phrases
	line.add(len(r.waivers), "to review", "to review", "")
	s.line = line.or("none")
	for _, w := range r.waivers {
		s.details = append(s.details, item(span(w.File)+": "+span(w.What), "", ""))
	}
	return s
}

func (r *Report) probesSection() section {
	s := section{title: "Probes"}
	p := r.probes
	var line phrases
	if !p.isOf(r.Head, r.dirty) {
		line = phrases{"**of another revision**, " + span(cmp.Or(p.Revision, "unknown"))}
	}
	line.add(p.count("gap"), "gap", "gaps", "")
	line.add(p.count("error"), "error", "errors", "")
	line.add(p.count("pass"), "case passes", "cases pass", "")
	line.add(p.count("skip"), "skipped", "skipped", "")
	s.line = span(cmp.Or(p.Target, "the target")) + ": " + line.or("")

	type row struct{ probe, verdict string }
	var rows []row
	cases := map[row][]probeResult{}
	for _, result := range p.Results {
		key := row{result.Probe, result.Verdict}
		cases[key] = append(cases[key], result)
		if len(cases[key]) == 1 {
			rows = append(rows, key)
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return slices.Index(probeVerdicts, b.verdict) - slices.Index(probeVerdicts, a.verdict)
	})
	s.details = []string{"| probe | verdict | cases | seen |\n| --- | --- | ---: | --- |\n"}
	cell := func(s string) string { return text.TableCell(span(s)) }
	for _, key := range rows {
		var seen string
		if first := cases[key][0]; key.verdict != "pass" {
			seen = cell(first.Case + ": " + first.Reason)
		}
		line := fmt.Sprintf("| %s | %s | %d | %s |\n", cell(key.probe), key.verdict, len(cases[key]), seen)
		s.details = append(s.details, line)
	}
	return s
}

func (r *Report) sourceSection() section {
	s := section{title: "Source", line: fmt.Sprintf("base `%.12s`, head `%.12s`", r.Base, r.Head)}
	if r.dirty {
		s.line += " with uncommitted edits"
	}
	s.line += fmt.Sprintf("; %s; tree `%.12s` before", text.Count(r.files, "file differs", "files differ"), r.TreeHash)
	if len(r.meanwhile) == 0 {
		s.line += " and after"
	} else {
		s.line += fmt.Sprintf(", **`%.12s` after**", r.hashAfter)
	}
	for _, name := range r.meanwhile {
		s.details = append(s.details, item("changed meanwhile: "+span(name), "", ""))
	}
	return s
}
