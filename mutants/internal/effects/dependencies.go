package effects

import (
	"go/token"
	"slices"
)

// Dependencies say how the tests of a suite can affect each other. Tests are
// identified by their index in the suite.
type Dependencies struct {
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
	// MayUse and MayChange hold the resources that each test may use and may change.
	// Any doubt adds to them. They leave out what a test reaches only through a function or a pointer
	// that another test has stored in a variable.
	MayUse, MayChange [][]Resource
	// Plain holds the variables that can hold no function or pointer.
	Plain map[token.Pos]bool
	// Tables holds the variables in Plain, and those whose only references are maps of plain
	// values. No function can be stored in any of them.
	Tables map[token.Pos]bool

	// Uses holds the resources that each test uses, and ChangedBy the tests that are
	// likely to change each resource. Unlike MayUse and MayChange these can be incomplete, so a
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
		g      = s.graph()
		deps   = Dependencies{ChangedBy: map[Resource][]int{}, AssignedBy: map[Resource][]int{}}
		byName = map[string]int{}
		// Code that runs before the tests can hand any of its functions to any test.
		atInit = g.accessesWith(reads, g.atInit)
		// It can also let two variables share something.
		linked = g.accesses(g.atInit...)
	)
	deps.SameName, deps.Plain, deps.Tables = map[int][]int{}, g.plain, g.tables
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
		own.add(Process, reads)
		own.addReachableFrom(linked)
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
				mayUse = append(mayUse, r)
				if how > reads {
					mayChange = append(mayChange, r)
				}
			}
		}
		if slices.Contains(deps.Lasting, test) {
			mayChange = append(mayChange, Files, settings)
		}
		deps.MayUse, deps.MayChange = append(deps.MayUse, mayUse), append(deps.MayChange, mayChange)
		if other, ok := byName[s.Tests[test].Name]; ok {
			deps.SameName[test], deps.SameName[other] = []int{other}, []int{test}
		}
		byName[s.Tests[test].Name] = test
	}
	return deps
}
