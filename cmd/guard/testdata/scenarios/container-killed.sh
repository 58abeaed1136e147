# `guard run` in a container shares its board with the host. The container is killed in mid-run.
# Expected: the task is held while the container lives, and free once it is gone.
unshare -pf --kill-child --mount-proc bash -c 'guard run sync -- work sync; exit' &
await started sync
guard run sync -- visit sync
no_overlap "in a container"
if control; then guard reclaim sync || fail "reclaim did not reach the container"; else kill -KILL $(ps -o pid= --ppid $!); fi
wait $!
guard run --wait 60s sync -- true || fail "the container is gone, but the task is held"
