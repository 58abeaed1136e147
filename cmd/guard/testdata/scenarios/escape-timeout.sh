# A job script calls timeout(1), which moves to a process group of its own. The job passes its maximum runtime.
# Expected: the work is ended with the script, or holds the task. No second worker starts beside it.
control && stay=--foreground
script job <<< "timeout $stay 600 work nightly; echo finished"
guard run --max-runtime 3s nightly -- ./job &
await started nightly
within 60 gone $!
guard run nightly -- visit nightly
guard run nightly -- visit nightly
no_overlap "after the maximum runtime"
starts_again nightly
