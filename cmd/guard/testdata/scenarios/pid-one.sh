# `guard run` is a container's PID 1, and its command leaves twenty orphans that exit.
# Expected: they are reaped while the command runs, and its exit status is kept.
control && wrapper=(bash -c '"$@"; exit' bash) || wrapper=(guard run task --)
script job <<'END'
for n in {1..20}; do (sleep 0.05 &); done
for n in {1..40}; do ps -e -o comm= | grep -c sleep > left || exit 7; read -rt 0.1 <> .tick; done
END
unshare -pf --kill-child --mount-proc "${wrapper[@]}" ./job; code=$?
[ "$(cat left)" = 0 ] || fail "$(cat left) orphans are still zombies after 4 s"
[ $code = 7 ] || fail "exit status $code, not the command's 7"
