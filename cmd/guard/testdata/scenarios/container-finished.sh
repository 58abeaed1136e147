# `guard run` in a container shares its board with the host. The job succeeds and leaves a process in the background,
# which ends with the container. Expected: the task is held while the job works, and free once the container is gone.
control || leftover='sleep 600 > /dev/null 2>&1 &'
script job <<< "$leftover work sync"
unshare -pf --kill-child --mount-proc bash -c 'guard run sync -- ./job & work container' &
await started sync
guard run sync -- visit sync
no_overlap "in a container"
touch sync.stop; await status_is sync done
touch container.stop; wait $!
guard run --wait 60s sync -- true 2> err || fail "the container is gone, and yet: $(head -1 err)"
