package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func readReport(file string) (*mutant.Result, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	result, err := report.ReadJSON(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return result, nil
}

// checkWritable returns an error if the file that a flag names cannot be written.
// It leaves the file and its directory as they were.
func checkWritable(flag, file string) error {
	if file == "" || file == stdout {
		return nil
	}
	info, err := os.Stat(file)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // the reader of a pipe would notice it being opened and closed
	}
	missing := errors.Is(err, fs.ErrNotExist)
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return usagef("--%s: cannot write the file: %w", flag, err)
	}
	f.Close()
	if missing {
		return os.Remove(file)
	}
	return nil
}

// writeReport calls write on the named file, or on standard output. It does
// nothing if the name is empty.
func writeReport(file string, write func(io.Writer) error) (err error) {
	if file == "" {
		return nil
	}
	f := os.Stdout
	if file != stdout {
		if f, err = os.Create(file); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, f.Close()) }()
	}
	buffered := bufio.NewWriter(f)
	return cmp.Or(write(buffered), buffered.Flush())
}

// replaceFile replaces the content of a file. If the disk is full, the old content stays.
func replaceFile(file string, data []byte) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if err := os.WriteFile(file+".new", data, 0o666); err != nil {
		return errors.Join(err, os.Remove(file+".new"))
	}
	return os.Rename(file+".new", file)
}
