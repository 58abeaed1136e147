package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// forkNoExec is the kernel's PF_FORKNOEXEC.
const forkNoExec = 0x40

// ReadStat describes a process. The error wraps [ErrGone] if /proc has no entry
// for it. Under the mount option hidepid, that does not prove that the process
// has exited.
func ReadStat(pid int) (Stat, error) {
	text, err := os.ReadFile(path(pid, "stat"))
	if err != nil {
		return Stat{}, describe(pid, err)
	}
	return parseStat(text)
}

// List returns the PID of every process that can be seen.
func List() ([]int, error) { return numbers("/proc") }

func parseStat(text []byte) (Stat, error) {
	// The name may contain spaces and parentheses, but the later fields cannot.
	open := bytes.IndexByte(text, '(')
	shut := bytes.LastIndexByte(text, ')')
	fields := strings.Fields(string(text[shut+1:]))
	if open < 1 || shut < open || len(fields) < 22 {
		return Stat{}, fmt.Errorf("malformed process status %q", text)
	}
	var errs error
	number := func(field string) int64 {
		n, err := strconv.ParseInt(field, 10, 64)
		errs = errors.Join(errs, err)
		return n
	}
	// Fields are numbered as in proc_pid_stat(5).
	field := func(n int) int64 { return number(fields[n-3]) }
	s := Stat{
		PID:        int(number(string(text[:open-1]))),
		Command:    string(text[open+1 : shut]),
		State:      State(fields[0][0]),
		Parent:     int(field(4)),
		Group:      int(field(5)),
		Session:    int(field(6)),
		Forked:     field(9)&forkNoExec != 0,
		Threads:    int(field(20)),
		StartTicks: uint64(field(22)),
		Resident:   field(24) * int64(os.Getpagesize()),
	}
	if errs != nil {
		return Stat{}, fmt.Errorf("malformed process status %q: %w", text, errs)
	}
	return s, nil
}

func path(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// describe converts both errors that mean "no such process" to ErrGone. Opening
// a file gives ENOENT, and reading gives ESRCH if the process exited after the
// file was opened.
func describe(pid int, err error) error {
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ESRCH) {
		err = ErrGone
	}
	return fmt.Errorf("process %d: %w", pid, err)
}

// numbers returns the entries of a directory whose names are numbers.
func numbers(dir string) ([]int, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	var found []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			found = append(found, n)
		}
	}
	return found, err
}
