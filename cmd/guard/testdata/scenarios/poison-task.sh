# Each run of a task takes its dispatcher down with it, as when it exhausts the service's memory. The dispatcher is
# restarted each time. Expected: the task is blocked or put back in the end, and the one queued behind it runs.
control || crash='kill -KILL $(cat dispatcher.pid) $PPID $$'
script poison <<< "echo \$\$ >> poison.pids; $crash"$'\nexit 1'
guard add poison -- ./poison; guard add healthy -- touch ran
over() { [ -e ran ] || gone "$1"; }
for n in {1..12}; do
  sh -c 'echo $$ > dispatcher.pid; exec guard dispatch' &
  within 60 over $!
  [ -e ran ] && exit 0
  gone $! || break
  await gone "$(pid_of poison)"
done
fail "the poison task ran $(lines poison.pids) times and is not blocked; the task behind it never ran"
