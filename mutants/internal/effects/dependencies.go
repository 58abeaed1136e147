package effects

import "slices"

// Dependencies say how the tests of a suite can affect each other. Tests are
// identified by their index in the suite.
type Dependencies struct {
	// Groups partition the tests. Tests of different groups share no variable or
	// file that can change. Any doubt puts two tests in the same group.
	Groups [][]int
	// Opaque lists the tests that do something whose effects are unknown, such as
	// starting a goroutine or calling another module. They may affect every later test.
	Opaque []int
	// Lasting lists the opaque tests that may leave more behind than goroutines and changes
	// to the project's variables.
	Lasting []int
	// Deterministic lists the tests that do the same in each run that finds the same
	// variables and files. Any doubt keeps a test off this list.
	Deterministic []int
	// Sequential lists the tests that run on one goroutine at a time. Any doubt keeps a
	// test off this list.
	Sequential []int
	// ReadOnly lists the tests that change nothing that outlasts them. Any doubt keeps
	// a test off this list.
	ReadOnly []int
	// MayUse and MayChange hold the resources that each test may use and may change.
	// Any doubt adds to them.
	MayUse, MayChange [][]Resource

	// Uses holds the resources that each test uses, and ChangedBy the tests that are
	// likely to change each resource. Unlike the groups these can be incomplete, so a
	// trace must confirm what they suggest.
	Uses      [][]Resource
	ChangedBy map[Resource][]int
	// AssignedBy is ChangedBy without the tests that only hand on a reference, or that merely
	// use a type whose methods assign.
	AssignedBy map[Resource][]int
	// SameName holds, for each test, the other test that has its name, if there is one.
	// Package testing cannot run one of them without the other.
	SameName map[int][]int
}

// Dependencies returns the dependencies of the suite's tests. The first call
// type-checks all of its files.
func (s *Suite) Dependencies() Dependencies { return s.deps() }

func (s *Suite) findDependencies() Dependencies {
	var (
		g       = s.graph()
		deps    = Dependencies{ChangedBy: map[Resource][]int{}, AssignedBy: map[Resource][]int{}}
		groups  = newSets(len(s.Tests))
		users   = map[Resource][]int{}
		mutable = map[Resource]bool{}
		byName  = map[string]int{}
		// Code that runs before the tests can hand any of its functions to any test.
		atInit = g.accesses(g.atInit...)
	)
	deps.SameName = map[int][]int{}
	for test, decl := range s.Decls {
		own := g.accesses(g.decls[declaredAt(decl)])
		if max(own[Process], atInit[Process]) > reads {
			deps.Opaque = append(deps.Opaque, test)
		} else if max(own[chance], atInit[chance]) == unknownAccess {
			deps.Deterministic = append(deps.Deterministic, test)
		}
		if max(own[foreign], atInit[foreign]) > reads {
			deps.Lasting = append(deps.Lasting, test)
		} else if max(own[processors], atInit[processors]) == unknownAccess {
			deps.Sequential = append(deps.Sequential, test)
		}
		if own.onlyReads() && atInit.onlyReads() {
			deps.ReadOnly = append(deps.ReadOnly, test)
		}
		own.add(Process, reads)
		own.addReachableFrom(atInit)
		var uses, mayUse, mayChange []Resource
		for r, how := range own {
			uses = append(uses, r)
			if how >= passesReference {
				deps.ChangedBy[r] = append(deps.ChangedBy[r], test)
			}
			if how == assigns {
				deps.AssignedBy[r] = append(deps.AssignedBy[r], test)
			}
		}
		deps.Uses = append(deps.Uses, uses)
		for _, set := range []accessSet{own, atInit} {
			for r, how := range set {
				users[r] = append(users[r], test)
				mayUse = append(mayUse, r)
				if how > reads {
					mutable[r], mayChange = true, append(mayChange, r)
				}
			}
		}
		deps.MayUse, deps.MayChange = append(deps.MayUse, mayUse), append(deps.MayChange, mayChange)
		if other, ok := byName[s.Tests[test].Name]; ok {
			deps.SameName[test], deps.SameName[other] = []int{other}, []int{test}
			groups.join(test, other)
		}
		byName[s.Tests[test].Name] = test
	}
	for r, tests := range users {
		for i := 1; r != Process && r != foreign && mutable[r] && i < len(tests); i++ {
			groups.join(tests[0], tests[i])
		}
	}
	deps.Groups = groups.all()
	return deps
}

// sets is a union-find structure. It holds for each number a smaller number of the
// same set, or the number itself if there is none.
type sets []int

func newSets(n int) sets {
	s := make(sets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

func (s sets) least(i int) int {
	for s[i] != i {
		s[i], i = s[s[i]], s[i]
	}
	return i
}

func (s sets) join(a, b int) {
	a, b = s.least(a), s.least(b)
	s[max(a, b)] = min(a, b)
}

func (s sets) all() [][]int {
	all := make([][]int, len(s))
	for i := range s {
		all[s.least(i)] = append(all[s.least(i)], i)
	}
	return slices.DeleteFunc(all, func(set []int) bool { return set == nil })
}
