# The user presses Ctrl-Z during `guard run`, and then types fg.
# Expected: the shell gets its prompt back, and the command then continues with the terminal.
control && wrapper= || wrapper='guard run task --'
script job <<< 'echo $$ >> job.pids; read -r line; echo "$line" > got'
script session <<< "set -m; $wrapper ./job; touch stopped; fg"
mkfifo keys; exec 3<> keys
env --default-signal SHELL=/bin/bash script -qec 'exec ./session' /dev/null < keys &
await started job
printf '\32' >&3
await test -e stopped
echo hello >&3
wait $!
[ "$(cat got)" = hello ] || fail "the command read: $(cat got)"
