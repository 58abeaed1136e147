package ops

import "time"

const (
	limit       = 10              // want `11`
	mask        = limit << 2      // want `limit << 2 + 1`
	debug       = false           // want `true`
	wait        = 5 * time.Second // want `0 * (5 * time.Second)` `2 * (5 * time.Second)`
	name        = "x"
	full  uint8 = 254 // want `255`
	even        = 126
)

var doubled int8 = even + 1

func constant() { time.Sleep(wait); time.Sleep(time.Minute) } // want `0 * time.Minute` `2 * time.Minute`

const unused = 7

func constants() (int, bool, uint8) { return mask, debug, full }
