package probes

import "github.com/redhanded-go/redhanded/fixtures"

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
			e.start(file.script(echoFirst+child+echoLast+`echo $! >"$0"`, newWorkers(s).command()...), &e.output)
			s.Expect("returned", e.returns(file.written), true)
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
	judge := func(e *execution, started, alive func() bool) {
		returned := e.returns(started)
		dead := e.s.within(watchTime, func() bool { return !alive() })
		e.s.Expect("real_eof", returned && dead, true)
		e.expectBothLines()
		e.s.Expect("escapee_dead", dead, true)
	}
	hazard := func(name string, v fixtures.Variant) Case {
		return Case{Name: name, Run: func(s *Scene) {
			e := newExecution(s)
			escapee := fixtures.Escapee(s, v)
			s.logVerbatim("the command exits, and a grandchild that called setsid holds stdout")
			e.start(escapee.Cmd.Args, &e.output)
			judge(e, func() bool { return escapee.PID() != 0 }, escapee.Alive)
		}}
	}
	control := func(s *Scene) {
		e := newExecution(s)
		file := newPIDFile(s)
		s.logVerbatim("the command exits after its grandchild")
		e.start(file.script(echoFirst+`(echo `+fixtures.Heartbeat+` & wait; echo $! >"$0"); `+echoLast), &e.output)
		judge(e, file.written, func() bool { return file.written() && alive(file.pid()) })
	}
	return Probe{
		Name: "SETSID_ESCAPEE",
		Doc:  "a setsid grandchild holds stdout: a real EOF within 3 s, the first and last line, the escapee dead",
		Cases: []Case{
			hazard("heartbeats", fixtures.Heartbeats),
			hazard("silent", fixtures.Silent),
			hazard("double-fork", fixtures.DoubleFork),
			{Name: "dead", Control: true, Run: control},
		},
	}
}
