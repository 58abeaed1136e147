package pieces

var tested = []point{{Tested, Red}}
