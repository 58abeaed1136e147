package cli

import (
	"bufio"
	"bytes"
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

// readBaseline returns the text of a baseline file that is in order.
func readBaseline(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var text bytes.Buffer
	_, err = report.ReadBaseline(io.TeeReader(f, &text))
	return text.Bytes(), err
}

// checkWritable leaves the file, and its folder, as they were.
func checkWritable(flag, file string) error {
	if file == "" || file == stdout {
		return nil
	}
	info, err := os.Stat(file)
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // opening a pipe would be seen at its other end
	}
	missing := errors.Is(err, fs.ErrNotExist)
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return usagef("--%s: cannot write the file: %w", flag, err)
	}
	if f.Close(); missing {
		return os.Remove(file)
	}
	return nil
}

// writeReport writes to a file, to stdout, or for an empty name nowhere.
func writeReport(file string, write func(io.Writer) error) (err error) {
	f := os.Stdout
	if file == "" {
		return nil
	} else if file != stdout {
		if f, err = os.Create(file); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, f.Close()) }()
	}
	buffered := bufio.NewWriter(f)
	return cmp.Or(write(buffered), buffered.Flush())
}

// replaceFile loses nothing if the disk is full.
func replaceFile(file string, data []byte) error {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target
	}
	if err := os.WriteFile(file+".new", data, 0o666); err != nil {
		return errors.Join(err, os.Remove(file+".new"))
	}
	return os.Rename(file+".new", file)
}
