package fragments

var tested = []point{{Tested, Red}}
