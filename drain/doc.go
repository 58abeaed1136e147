// Package drain runs a command, delivers all of its output, and does not hang
// on what the command left behind.
//
// A command can exit while something that it started still holds its stdout.
// [os/exec] then waits for ever, or with WaitDelay closes the pipe and may
// lose the last lines. [Run] takes the place of cmd.Run. Once the command has
// exited, it
//
//  1. waits a grace period for the output to end, which for a clean command is at once;
//  2. ends the command's process group;
//  3. kills whatever else still holds a write end of the output's pipes;
//  4. reads to the end of the output.
//
// A daemon that let go of the pipes is left alone, unless [All] or a
// [Supervisor] is used. Step 3 and supervisors need Linux.
package drain
