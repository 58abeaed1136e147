# The terminal of a dispatcher is closed, so the dispatcher gets SIGHUP. Its worker goes on, and succeeds.
# Expected: the result is recorded, and the next dispatcher does not run the job again.
guard add invoice -- work invoice
guard dispatch &
await started invoice
control || { kill -HUP $!; wait $!; }
touch invoice.stop
await status_is invoice done
guard dispatch --once
[ "$(lines invoice.pids)" = 1 ] || fail "a job that had succeeded ran $(lines invoice.pids) times"
