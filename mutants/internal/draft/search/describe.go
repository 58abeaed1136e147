package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// describe returns the Case for a candidate, and reports whether it steadily kills any mutant.
func (s *searcher) describe(c candidate) (Case, bool) {
	base, ok := s.run.steady(c.input, steadyRuns)
	if !ok {
		return Case{}, false
	}
	script, args := s.script(c.input)
	var names []string
	for i, arg := range slices.Backward(args) {
		names = append(names, "$"+strconv.Itoa(i), arg)
	}
	naming := strings.NewReplacer(names...)
	found := Case{Script: script, Message: message(base.err)}
	for _, m := range c.kills {
		kill := Kill{Mutant: m, Gives: "a crash or a hang", Instead: summary(base, nil)}
		if !s.Fatal[m] {
			o := s.run.try(c.input, m)
			if !differs(base.checks, o) {
				continue
			}
			var first *Check
			if o.ending == returned {
				kill.By = failing(base.checks, o)
				first = &base.checks[kill.By[0]]
			}
			kill.Gives, kill.Instead = summary(o, first), summary(base, first)
		}
		kill.Gives, kill.Instead = naming.Replace(kill.Gives), naming.Replace(kill.Instead)
		found.Kills = append(found.Kills, kill)
	}
	for _, check := range base.checks {
		check.Expr = naming.Replace(check.Expr)
		found.Checks = append(found.Checks, check)
	}
	return found, len(found.Kills) > 0
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprint(err) // fmt recovers if the method panics
}

// summary describes an outcome in a few words. It shows what about is about, unless that is nil.
func summary(o outcome, about *Check) string {
	switch o.ending {
	case unmade:
		return "a failure before the call"
	case panicked:
		return "a panic"
	case overran:
		return "no end"
	}
	if sentinel, ok := (Check{Kind: Is, Expr: "err"}).in(o.checks); ok {
		return sentinel.Want.Value
	}
	switch {
	case o.err != nil && about != nil && about.Kind == Is:
		return "another error"
	case o.err != nil:
		return "an error"
	case about == nil || about.Kind == Fails || about.Kind == Is:
		i := slices.IndexFunc(o.checks, func(c Check) bool { return c.Main && c.Kind != Fails })
		if i < 0 {
			return "no error"
		}
		about = &o.checks[i]
	}
	check, ok := about.in(o.checks)
	switch {
	case !ok:
		return "another result"
	case check.Expr == "got":
		return check.Want.Value
	}
	return strings.TrimPrefix(check.Expr, "got.") + " = " + check.Want.Value
}
