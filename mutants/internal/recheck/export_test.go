package recheck

// CheckInFull makes c check a full function or package for each edit.
func (c *Checker) CheckInFull() { c.full = true }
