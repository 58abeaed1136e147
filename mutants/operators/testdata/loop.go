package ops

func loop(xs []int) int {
	for _, x := range xs {
		switch {
		case x < 0:
			continue
		case x == 0:
			break
		}
		if x > 9 {
			break // want `continue`
		}
		continue // want `break`
	}
	for {
		continue
	}
}
