# `guard run` gets TERM or INT, passes it on, and its command dies of it.
# Expected: it dies by that signal too, as timeout(1) and flock(1) do. Its caller, such as systemd, tells the two apart.
control && wrapper='timeout 600' || wrapper='guard run task --'
cat > caller.py <<'END'
import signal, subprocess, sys, time
for sig in signal.SIGTERM, signal.SIGINT:
    p = subprocess.Popen([*sys.argv[1:], "sh", "-c", "echo; exec sleep 600"], stdout=subprocess.PIPE)
    p.stdout.readline()
    time.sleep(0.3)
    p.send_signal(sig)
    if p.wait() != -sig:
        sys.exit(f"on {sig.name} it exited with status {p.returncode}, rather than die by the signal")
END
python3 caller.py $wrapper 2> err || fail "$(tail -1 err)"
