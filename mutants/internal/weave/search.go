package weave

// A Setting is the variant that a switch point takes for one mutant.
type Setting struct {
	Point, Variant int
	// Checked is set if a trace shows whether the variant would have differed.
	Checked bool
}

// SettingsOf returns what turns on a switched mutant, for a program that sets the
// state of the run time by itself.
func (w *Woven) SettingsOf(mutant int) (settings []Setting) {
	for _, v := range w.variants[mutant] {
		settings = append(settings, Setting{v.point.index, v.number, v.check != ""})
	}
	return settings
}

// Runtime returns the directory of the run time in each module. No source file contains that name.
func (w *Woven) Runtime() string { return w.name }
