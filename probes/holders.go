package probes

import (
	"time"

	"github.com/redhanded-go/redhanded/fixtures"
)

// In the probes in this file, a command exits while another process holds its
// stdout.

const (
	echoFirst = "echo " + fixtures.Sentinel + "; "
	echoLast  = "echo " + fixtures.LastLine + "; "
)

func groupChild() Probe {
	run := func(line, child string) func(*Scene) {
		return func(s *Scene) {
			e := newExecution(s)
			file := newPIDFile(s)
			s.logVerbatim(line)
			holder := newWorkers(s)
			e.start(file.script(echoFirst+child+echoLast+`echo $! >"$0"`, holder.command()...), &e.output)
			// A child that is still starting is not idle, so a runner may wait for it.
			idle := func() bool { return file.written() && (len(holder.starts()) > 0 || !alive(file.pid())) }
			s.Expect("returned", e.returns(returnTime, idle), true)
			e.expectBothLines()
			childDead := func() bool { return !file.written() || !alive(file.pid()) }
			s.Expect("child_dead", s.within(watchTime, childDead), true)
		}
	}
	return Probe{
		Name: "GROUP_CHILD",
		Doc:  "a child in the command's group holds stdout: the runner returns with all output, and the child is dead",
		Cases: []Case{
			{Name: "alive", Run: run("the command exits, and a child in its group holds stdout", `"$@" & `)},
			{Name: "dead", Control: true, Run: run("the command exits after its child", `: & wait; `)},
		},
	}
}

func setsidEscapee() Probe {
	// A pipe gives EOF only when it has no writer. A runner that returns while the
	// escapee is alive cannot have read to EOF.
	judge := func(e *execution, limit time.Duration, started, alive func() bool) {
		returned := e.returns(limit, started)
		dead := e.s.within(watchTime, func() bool { return !alive() })
		e.s.Expect("real_eof", returned && dead, true)
		e.expectBothLines()
		e.s.Expect("escapee_dead", dead, true)
	}
	hazard := func(name string, v fixtures.Variant, limit time.Duration) Case {
		return Case{Name: name, Run: func(s *Scene) {
			e := newExecution(s)
			escapee := fixtures.Escapee(s, v)
			s.logVerbatim("the command exits, and a grandchild that called setsid holds stdout")
			command := newPIDFile(s)
			e.start(command.script(`echo $$ >"$0"; exec "$@"`, escapee.Cmd.Args...), &e.output)
			judge(e, limit, func() bool { return escapee.PID() != 0 && command.exited() }, escapee.Alive)
		}}
	}
	control := func(s *Scene) {
		e := newExecution(s)
		file := newPIDFile(s)
		s.logVerbatim("the command exits after its grandchild")
		e.start(file.script(echoFirst+`(echo `+fixtures.Heartbeat+` & wait; echo $! >"$0"); `+echoLast), &e.output)
		judge(e, returnTime, file.written, func() bool { return file.written() && alive(file.pid()) })
	}
	return Probe{
		Name: "SETSID_ESCAPEE",
		Doc:  "a setsid grandchild holds stdout: the runner returns with all output, and the grandchild is dead",
		Cases: []Case{
			hazard("heartbeats", fixtures.Heartbeats, writerTime),
			hazard("silent", fixtures.Silent, returnTime),
			hazard("double-fork", fixtures.DoubleFork, writerTime),
			{Name: "dead", Control: true, Run: control},
		},
	}
}

func slowFilter() Probe {
	// Each holder works for two seconds, which is longer than a usual grace period.
	const (
		writes   = `{ for n in 1 2 3 4 5 6 7 8 9 10; do sleep 0.2; echo $n; done; ` + echoLast + `} & `
		hasInput = `{ ` + echoLast + `} | { sleep 2; cat; } & `
		computes = `: >"$0.busy"; { { sleep 2; rm -f "$0.busy"; } >/dev/null &
			while [ -e "$0.busy" ]; do :; done; ` + echoLast + `} & `
	)
	run := func(line, holder string) func(*Scene) {
		return func(s *Scene) {
			e := newExecution(s)
			file := newPIDFile(s)
			s.Cleanup(func() { waitForExit(file.pid()) })
			s.logVerbatim(line)
			e.start(file.script(echoFirst+holder+`echo $! >"$0"`), &e.output)
			e.finish()
			e.expectBothLines()
		}
	}
	return Probe{
		Name: "SLOW_FILTER",
		Doc:  "the command exits while a process that holds stdout is still working: the last line arrives",
		Cases: []Case{
			{Name: "writes", Run: run("the command exits while its child is writing", writes)},
			{Name: "has-input", Run: run("the command exits while its child has input to read", hasInput)},
			{Name: "computes", Run: run("the command exits while its child is computing", computes)},
			{Name: "finished", Control: true, Run: run("the command exits after its child", writes+"wait; ")},
		},
	}
}
