// Package fifo makes named pipes: the way to reach a process that somebody
// else starts, and that inherits no descriptor from us.
package fifo

import "os"

// Make creates a named pipe and opens both its ends. The pipe is as small as
// the system allows, so that a slow reader soon holds up the writer.
func Make(path string) (r, w *os.File, err error) {
	if err := mkfifo(path); err != nil {
		return nil, nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	// Opening one end waits for the other, so hold both meanwhile.
	both, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	defer both.Close()
	shrink(both)
	if r, err = os.Open(path); err != nil {
		return nil, nil, err
	}
	if w, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
		r.Close()
		return nil, nil, err
	}
	return r, w, nil
}
