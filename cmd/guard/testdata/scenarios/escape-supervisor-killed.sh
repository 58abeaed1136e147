# A job script starts its work with setsid. guard is killed by SIGKILL, and then the script ends.
# Expected: the work is ended too, or holds the task. No second worker starts beside it.
control || detach=setsid
script job <<< "$detach work nightly > log 2>&1 & exec work script"
guard run nightly -- ./job &
await started nightly; await started script
kill -KILL $!; wait $!
touch script.stop; await gone "$(pid_of script)"
guard run --wait 1s nightly -- visit nightly
no_overlap "after guard was killed"
starts_again nightly
