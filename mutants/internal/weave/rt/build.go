package rt

// Each woven build has its own form of this file.
const (
	hosts    = 1
	counters = 1
	folder   = ""
)
