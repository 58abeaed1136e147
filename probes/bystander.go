package probes

import (
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/redhanded-go/redhanded/fixtures"
)

func bystander() Probe {
	return Probe{
		Name: "BYSTANDER",
		Doc:  "while the runner deals with an escapee, another execution and a holder of the read end are untouched",
		Cases: []Case{
			{Name: "escapee", Run: func(s *Scene) { runWithBystanders(s, true) }},
			{Name: "no-escapee", Control: true, Run: func(s *Scene) { runWithBystanders(s, false) }},
		},
	}
}

// runWithBystanders starts both bystanders after the command, so that the
// runner cannot spare them merely for being older.
func runWithBystanders(s *Scene, escapes bool) {
	e, other := newExecution(s), newExecution(s)
	barrier := newWorkers(s)
	otherWork := newWorkers(s)
	file := newPIDFile(s)
	reported := func(w *workers) func() bool { return func() bool { return len(w.starts()) > 0 } }

	command := []string{"true"}
	over := func() bool { return true }
	if escapes {
		escapee := fixtures.Escapee(s, fixtures.Silent)
		command = escapee.Cmd.Args
		over = func() bool { return escapee.PID() != 0 }
	}
	const script = `echo $$ >"$0"; /bin/sh "$1"; shift; exec "$@"`
	e.start(file.script(script, append([]string{barrier.script}, command...)...), &e.output)
	ran := e.reaches(reported(barrier))
	if ran {
		other.start(file.script(`"$@" && `+echoLast, otherWork.command()...), &other.output)
		ran = other.reaches(reported(otherWork))
	}
	s.Expect("both_ran", ran, true)
	if !ran {
		return
	}
	readerAnswers := startReader(s, file.pid())
	s.logVerbatim("another execution is running, and a process holds the read end of the command's stdout")

	barrier.stopAll()
	e.reaches(func() bool { return over() && file.exited() })
	// The runner may kill a bystander at any time until it returns.
	if !s.within(defaultTimeout, e.call.returned) {
		s.Skipf("the runner waits for the escapee, so it never chooses whom to kill")
	}
	e.finish()
	s.Expect("reader_untouched", readerAnswers(), true)
	otherWork.stopAll()
	other.call.result(s)
	s.Expect("other_untouched", other.output.hasLine(fixtures.LastLine), true)
}

// startReader starts a process that holds a read end of the stdout of pid. It
// returns a function that reports whether that process still responds.
func startReader(s *Scene, pid int) (answers func() bool) {
	const script = `exec 3<"/proc/$0/fd/1"; while read -r _; do echo; done`
	replies, theirStdout, err := os.Pipe()
	s.Check(err)
	s.Cleanup(func() { replies.Close(); theirStdout.Close() })
	reader := exec.Command("/bin/sh", "-c", script, strconv.Itoa(pid))
	reader.Stdout = theirStdout
	questions, err := reader.StdinPipe()
	s.Check(err)
	s.Check(reader.Start())
	theirStdout.Close()
	s.NamePID(reader.Process.Pid, "reader")
	s.Cleanup(func() {
		_ = reader.Process.Kill()
		_ = reader.Wait()
	})
	answersBy := func(deadline time.Time) bool {
		_, _ = questions.Write([]byte("\n")) // If the reader is gone, no reply comes.
		_ = replies.SetReadDeadline(deadline)
		n, _ := replies.Read(make([]byte, 1))
		return n == 1
	}
	// A reader that cannot open the pipe exits, so the first answer needs no limit of its own.
	if deadline, _ := s.ctx.Deadline(); !answersBy(deadline) {
		s.Check(s.ctx.Err())
		s.Skipf("the command's stdout cannot be opened for reading: that takes Linux, and a pipe")
	}
	return func() bool { return answersBy(time.Now().Add(defaultTimeout)) }
}
