package tree

// A watcher tells which directories may have changed, so that a repair need not
// read the others.
type watcher interface {
	// add watches the directory at path, and reports changes to it under name.
	add(path, name string)
	// changed returns what may have changed since the previous call.
	changed() changes
	close()
}

// changes is a set of directories in which an entry may have been created,
// removed or modified. If all is set, the set has every directory.
type changes struct {
	dirs map[string]bool
	all  bool
}

// noWatcher is the watcher where the system has none.
type noWatcher struct{}

func (noWatcher) add(_, _ string)  {}
func (noWatcher) changed() changes { return changes{all: true} }
func (noWatcher) close()           {}
