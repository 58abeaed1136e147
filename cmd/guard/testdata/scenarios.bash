# Runs the scenario that is named by $1, in the current directory.
# With CONTROL=1, the scenario leaves out its hazard.

fail() { echo "FAIL: $*"; exit 1; }
control() { [ -n "$CONTROL" ]; }

# within SECONDS COMMAND... reports whether the command succeeds in that time.
within() {
  local end=$((${EPOCHREALTIME/[.,]/} + $1 * 1000000))
  shift
  until "$@"; do
    [ "${EPOCHREALTIME/[.,]/}" -lt $end ] || return 1
    read -rt 0.1 <> "$DIR/.tick"
  done
  return 0
}
await() { within 60 "$@" || fail "waited in vain for: $*"; }

alive() { [ -n "$1" ] && grep -qs '^State:.[^ZX]' "/proc/$1/status"; }
gone() { ! alive "$1"; }
lines() { if [ -e "$1" ]; then wc -l < "$1"; else echo 0; fi; }
tree() { local child; for child in $(ps -o pid= --ppid "$1"); do echo "$child"; tree "$child"; done; }

# started NAME [N] reports whether "work NAME" has started N times.
started() { [ -e "$1.pids" ] && [ "$(lines "$1.pids")" -ge "${2:-1}" ]; }
pid_of() { tail -1 "$1.pids"; }

# script FILE writes a bash script, whose text is on stdin.
script() { { echo '#!/bin/bash'; cat; } > "$1"; chmod +x "$1"; }

status_is() { guard status --json "$1" | grep -q "\"status\":\"$2\""; }
no_overlap() { [ ! -e overlaps ] || fail "a second worker started beside a live one $*"; }

# starts_again TASK stops "work TASK", and checks that the task can then start.
starts_again() {
  touch "$1.stop"
  guard run --wait 60s "$1" -- true || fail "the task is still held after its workers have ended"
}

# Two programs take a kernel lock, and add a line to "overlaps" if another process has it.
# "visit NAME" then exits. "work NAME" adds its PID to NAME.pids, and runs until NAME.stop exists.
export DIR=$PWD
mkdir .bin
mkfifo .tick
script .bin/visit <<< "cd '$DIR'; flock -n \$1.witness /bin/true || echo \$1 >> overlaps"
script .bin/work <<END
cd '$DIR'; exec 9> \$1.witness; /usr/bin/flock -n 9 || echo \$1 >> overlaps
echo \$\$ >> \$1.pids
until [ -e \$1.stop ]; do read -rt 0.05 <> .tick; done; exit 0
END
export PATH=$DIR/.bin:$PATH XDG_STATE_HOME=$DIR/state
unset "${!GUARD_@}"
. "$1"
