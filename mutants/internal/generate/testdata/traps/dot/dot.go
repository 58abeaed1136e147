package dot

func Dotted() int { return 1 }
