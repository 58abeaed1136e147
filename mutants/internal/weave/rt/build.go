package rt

// Package weave writes its own version of this file for each woven build. Only that version has an
// init function that applies the settings, so a program that imports the constants reads no file.
const (
	points     = 1
	counters   = 1
	functions  = 1
	parameters = 1
	sites      = 1
	tests      = 2
	race       = false
	dir        = ""
)
