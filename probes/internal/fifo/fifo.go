// Package fifo creates named pipes. They can reach a process that the target
// starts, which inherits no descriptor from this process.
package fifo

import "os"

// Make creates a named pipe and opens both of its ends. The pipe is as small as
// the system allows, so that a slow reader soon blocks the writer.
func Make(path string) (r, w *os.File, err error) {
	if err := mkfifo(path); err != nil {
		return nil, nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	// Opening one end blocks until the other is open, so hold both ends meanwhile.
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
