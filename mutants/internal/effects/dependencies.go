package effects

import (
	"go/token"
	"slices"
)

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
	// AssignedBy is ChangedBy without the tests that only hand on a reference.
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

// A graph holds the declarations of a test binary, by the positions of their names.
type graph struct {
	decls map[token.Pos]*declaration
	// methods holds the methods of each type.
	methods map[token.Pos][]*declaration
	atInit  []*declaration
	// changedMaps holds the types of the maps that any declaration may change.
	changedMaps map[string]bool
	// assigned holds the resources that any declaration assigns to. Printing to the log
	// changes something only if some code may have redirected it.
	assigned map[Resource]bool
}

func (s *Suite) graph() *graph {
	g := &graph{decls: map[token.Pos]*declaration{}, methods: map[token.Pos][]*declaration{}}
	g.changedMaps, g.assigned = map[string]bool{}, map[Resource]bool{}
	for f := range s.Files {
		for _, d := range s.analysis.files[f].decls() {
			for _, name := range d.names {
				g.decls[name] = d
			}
			for _, t := range d.changesMaps {
				g.changedMaps[t] = true
			}
			for r, how := range d.accesses {
				g.assigned[r] = g.assigned[r] || how == assigns
			}
			if d.receiver.IsValid() {
				g.methods[d.receiver] = append(g.methods[d.receiver], d)
			}
			if d.atInit {
				g.atInit = append(g.atInit, d)
			}
		}
	}
	return g
}

func (g *graph) changesMap(t string) bool { return g.changedMaps[t] || g.changedMaps[anyMap] }

// accesses returns the accesses of the given declarations and of all that they refer
// to. A type refers to all its methods, which covers every call through an interface.
func (g *graph) accesses(from ...*declaration) accessSet {
	all, seen, seenLazy := accessSet{}, map[token.Pos]bool{}, map[token.Pos]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for r, how := range queue[0].accesses {
			switch d := g.decls[r.Variable]; {
			case r.Package != "" && how == passesData && g.assigned[r]:
				how = assigns
			case d == nil || how == assigns:
			case d.immutableValue:
				how = reads
			case how == passesData && slices.ContainsFunc(d.maps, g.changesMap):
				how = passesReference
			}
			all.add(r, how)
		}
		for _, name := range queue[0].lazy {
			if d := g.decls[name]; d != nil && !seenLazy[name] {
				seenLazy[name] = true
				queue = append(queue, d.asLazy())
			}
		}
		for _, name := range queue[0].references {
			if d := g.decls[name]; d != nil && !seen[name] {
				seen[name] = true
				queue = append(append(queue, d), g.methods[name]...)
			}
		}
	}
	return all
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
