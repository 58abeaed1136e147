package jobcontrol

import "os"

func forwardedSignals() []os.Signal { return []os.Signal{os.Interrupt} }
