//go:build !linux

package tree

func newWatcher() watcher { return noWatcher{} }
