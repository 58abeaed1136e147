// Package drain runs a command, delivers all of its output, and does not hang
// on what the command left behind.
//
// A command can exit while a process that it started still holds its stdout.
// Package [os/exec] then waits forever. With WaitDelay, it closes the pipe and
// may lose the last lines. [Run] replaces cmd.Run. After the command has
// exited, it
//
//  1. waits for the output to end, which usually happens at once. A process that
//     holds the output may stay for the [Grace] period if it is idle, and until
//     the [Deadline] if it is still working;
//  2. ends the command's process group;
//  3. kills any other process that still holds the output;
//  4. reads the output to its end.
//
// [Result.Complete] reports whether every byte was delivered. A daemon that has
// closed the output is left alive, unless [All] or a [Supervisor] is used.
// Step 3 and supervisors need Linux. On Windows, a job object takes the place of
// the process group, and no descendant can leave it.
package drain
