package rt

// Package weave writes its own version of this file for each woven build.
const (
	points    = 1
	counters  = 1
	functions = 1
	sites     = 1
	tests     = 2
	race      = false
	dir       = ""
)
