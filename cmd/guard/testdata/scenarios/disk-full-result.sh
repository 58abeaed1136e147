# A job succeeds while the board's disk is full.
# Expected: the result is recorded once there is room, and the dispatcher starts the next job.
mkdir disk; mount -t tmpfs -o size=4m none disk || exit 77
export GUARD_DB=$PWD/disk/board.db
guard add invoice -- work invoice; guard add next -- work next
guard dispatch 2> log &
await started invoice
control || cat /dev/zero > disk/filler
touch invoice.stop
control || await grep -q 'cannot record the result' log
rm -f disk/filler
await started next
status_is invoice done && [ "$(lines invoice.pids)" = 1 ] || fail "the job ran $(lines invoice.pids) times"
