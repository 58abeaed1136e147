# A dispatcher is a service, and is stopped three times during one long job: TERM to it, then to all its processes,
# as systemd does. Expected: that is not the job's fault, and the next dispatcher runs it.
guard add long -- work long
stops=3; control && stops=2
for n in $(seq $stops); do
  guard dispatch &
  await started long "$n"
  others=$(tree $!)
  kill -TERM $!; sleep 0.2; kill -TERM $others
  await gone $!; await gone "$(pid_of long)"
done
guard dispatch &
within 60 started long $((stops + 1)) || fail "after $stops stops of the service a healthy task is not started again"
no_overlap
