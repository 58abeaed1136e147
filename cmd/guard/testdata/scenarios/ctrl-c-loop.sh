# A script calls `guard run` in a loop, on a terminal, and the user presses Ctrl-C.
# Expected: the loop ends, as it does around the bare command or flock.
control && wrapper='flock lock' || wrapper='guard run task --'
script loop <<< "for n in 1 2; do $wrapper sh -c 'echo \$\$ >> step.pids; exec sleep 600'; done"
mkfifo keys; exec 3<> keys
env --default-signal SHELL=/bin/bash script -qec 'exec ./loop' /dev/null < keys &
await started step
printf '\3' >&3
over() { started step 2 || gone "$1"; }
within 60 over $! || fail "Ctrl-C did not end the command"
! started step 2 || fail "after Ctrl-C the loop went on to its next round"
