package effects

import (
	"go/token"
	"slices"
)

// Dependencies say how the tests of a suite can affect each other.
type Dependencies struct {
	// Groups part the tests, by their places in order. Those of one group share
	// nothing that can change with those of another, so each group ends alike
	// whether or not the others run.
	Groups [][]int
	// Writes marks the tests that plainly leave something behind: in a variable
	// of a package, the environment or a file.
	Writes []bool
}

// Dependencies works them out, from the types of all the suite's files, on first use.
func (s *Suite) Dependencies() Dependencies { return s.deps() }

func (s *Suite) findDependencies() Dependencies {
	g := s.graph()
	// Code that runs before the tests may hand any of its functions to each.
	atInit := g.accesses(g.atInit...)
	var (
		deps    = Dependencies{Writes: make([]bool, len(s.Tests))}
		users   = map[resource][]int{}
		changed = map[resource]bool{}
	)
	for test, decl := range s.Decls {
		own := g.accesses(g.decls[declaredAt(decl)])
		for r, how := range own {
			deps.Writes[test] = deps.Writes[test] || how == changes && (r != files || own[tempDir] == untouched)
		}
		for _, set := range []accessSet{own, atInit, {process: reads}} {
			for r, how := range set {
				users[r], changed[r] = append(users[r], test), changed[r] || how >= mayChange
			}
		}
	}
	sets := newSets(len(s.Tests))
	for r, tests := range users {
		for i := 1; changed[r] && i < len(tests); i++ {
			sets.join(tests[0], tests[i])
		}
	}
	deps.Groups = sets.all()
	return deps
}

// A graph has the declarations of a test binary, by the places of their names.
type graph struct {
	decls   map[token.Pos]*declaration
	methods map[token.Pos][]*declaration
	atInit  []*declaration
}

func (s *Suite) graph() *graph {
	g := &graph{decls: map[token.Pos]*declaration{}, methods: map[token.Pos][]*declaration{}}
	for f := range s.Files {
		for _, u := range s.analysis.files[f].decls() {
			for _, name := range u.names {
				g.decls[name] = u
			}
			if u.receiver.IsValid() {
				g.methods[u.receiver] = append(g.methods[u.receiver], u)
			}
			if u.atInit {
				g.atInit = append(g.atInit, u)
			}
		}
	}
	return g
}

// accesses gathers those of the decls, and of all that they lead to. A type
// leads to all its methods, which covers every call through an interface.
func (g *graph) accesses(from ...*declaration) accessSet {
	all, seen := accessSet{}, map[token.Pos]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for r, how := range queue[0].accesses {
			all.add(r, how)
		}
		for _, name := range queue[0].references {
			if u := g.decls[name]; u != nil && !seen[name] {
				seen[name], queue = true, append(append(queue, u), g.methods[name]...)
			}
		}
	}
	return all
}

// sets has for each number another of its set, or itself if it is the least.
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
