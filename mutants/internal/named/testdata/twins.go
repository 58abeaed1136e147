// Package twins repeats itself, so that few anchors are unique at first.
package twins

const (
	a = 1 << iota
	b = 1 << iota
)

var table = []struct{ n int }{{a + b}, {a + b}}

func walk(n int, s string) (int, string) {
	defer walk(n-1, s)
	defer walk(n-1, s)
	for n > 0 && n > 0 && n > 0 {
		switch {
		case n > 0:
			continue // again
		case n > 0:
			continue
		default:
			s += `'''
	raw` + "\"$x\""
		}
		if n > 0 {
			break
		} else if n > 0 {
			break
		}
	}
	return n - 1 - (n - 1), s
}
