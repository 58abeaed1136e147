package load

// CheckWholes makes the program check a whole function or package for each edit.
func (p *Program) CheckWholes() { p.wholes = true }
