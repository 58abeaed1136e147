#!/usr/bin/env python3
"""A dispatcher and a runner that speak the protocol of docs/probes-protocol.md.

    probes run --target-cmd 'python3 probes/targets/example/target.py'

It needs Linux and Python 3.9. To probe your own code, keep main() and handle(),
and have them call your dispatcher and your runner.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import select
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

Message = dict[str, Any]  # a JSON object

SCHEMA = """
CREATE TABLE IF NOT EXISTS tasks (name TEXT PRIMARY KEY, status TEXT, command TEXT, params TEXT, ttl REAL);
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY, task TEXT, claimed_at REAL, expires_at REAL, ended_at REAL);
CREATE TABLE IF NOT EXISTS spawns (run INTEGER, pid INTEGER, recorded_at REAL, start_ticks INTEGER);
"""
TTL = 900.0
GRACE, DEADLINE = 1.0, 10.0  # how long an idle and a working process may hold a job's output
PR_SET_CHILD_SUBREAPER = 36

# A keeper runs a worker and adopts its orphans, so it lives as long as any process of the worker.
KEEPER = f"""
import ctypes, os, sys
assert ctypes.CDLL(None).prctl({PR_SET_CHILD_SUBREAPER}, 1, 0, 0, 0) == 0
os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
try:
    while True:
        os.wait()
except ChildProcessError:
    pass
"""


class Process(NamedTuple):
    running: bool
    parent: int
    start_ticks: int

    def started_at(self) -> float:
        booted_at = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
        return booted_at + self.start_ticks / os.sysconf("SC_CLK_TCK")


def read_process(pid: int) -> Process | None:
    """Return the live process that has this PID. A zombie is not live."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:
            fields = stat.read().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if fields[0] in b"ZX" else Process(fields[0] in b"RD", int(fields[1]), int(fields[19]))


class Dispatcher:
    """Starts a task only when every worker that it ever had is gone. It sends no signals."""

    def __init__(self, directory: str) -> None:
        self.db = sqlite3.connect(os.path.join(directory, "queue.db"), timeout=20, isolation_level=None)
        self.db.execute("PRAGMA synchronous = OFF")  # the store lives for one case
        self.db.executescript(SCHEMA)
        self.workers: list[subprocess.Popen[bytes]] = []
        self.max_workers: int | None = None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def seed(self, task: Message) -> None:
        status = "running" if task["claimed"] else "queued"  # one queue serves both doors
        self.db.execute(
            "INSERT INTO tasks VALUES (?, ?, ?, ?, ?)",
            (task["task"], status, json.dumps(task["command"]), json.dumps(task["params"]), TTL),
        )
        for run in task["runs"]:
            run_id = self.add_run(task["task"], run["claimed_at"], run["expires_at"], run["ended_at"])
            for spawn in run["spawns"]:
                self.add_spawn(run_id, spawn["pid"], spawn["recorded_at"], spawn["identity_of"])

    def add_run(self, task: str, claimed_at: float, expires_at: float, ended_at: float | None) -> int | None:
        row = (task, claimed_at, expires_at, ended_at)
        return self.db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?)", row).lastrowid

    def add_spawn(self, run: int | None, pid: int, recorded_at: float, identity_of: int | None) -> None:
        process = read_process(identity_of) if identity_of else None
        row = (run, pid, recorded_at, process.start_ticks if process else None)
        self.db.execute("INSERT INTO spawns VALUES (?, ?, ?, ?)", row)

    def holders(self, task: str) -> list[int]:
        """Return the task's live workers: of every run, open or ended, and of every spawn."""
        pids = []
        for pid, ticks, claimed_at, recorded_at in self.db.execute(
            "SELECT pid, start_ticks, claimed_at, recorded_at FROM spawns JOIN runs ON id = run WHERE task = ?",
            (task,),
        ):
            process = read_process(pid)
            if process is None:
                continue
            if ticks is None:
                same = claimed_at - 1 <= process.started_at() <= recorded_at + 2
            else:
                same = ticks == process.start_ticks
            if same:
                pids.append(pid)
        return pids

    def is_full(self) -> bool:
        """Report whether the limit on workers is reached. The workers of other dispatchers count too."""
        tasks = self.db.execute("SELECT name FROM tasks").fetchall()
        return self.max_workers is not None and sum(len(self.holders(name)) for (name,) in tasks) >= self.max_workers

    def dispatch(self) -> str:
        said = []
        # An expired claim with no PID is not due: nothing can prove its worker dead.
        for name, command, params in self.db.execute(
            """SELECT name, command, params FROM tasks WHERE status = 'queued' OR status = 'running' AND (
                   SELECT expires_at < ? AND id IN (SELECT run FROM spawns)
                   FROM runs WHERE task = name ORDER BY id DESC LIMIT 1)""",
            (time.time(),),
        ).fetchall():
            if holders := self.holders(name):
                said.append(f"{name} is held by PID {holders[0]}")
            elif self.is_full():
                said.append(f"{name} waits for another task to end")
            else:
                self.start(name, json.loads(command), json.loads(params))
                said.append(f"started {name}")
        return "; ".join(said)

    def start(self, task: str, command: list[str], params: dict[str, str]) -> None:
        now = time.time()
        self.db.execute("UPDATE runs SET ended_at = ? WHERE task = ? AND ended_at IS NULL", (now, task))
        self.db.execute("UPDATE tasks SET status = 'running' WHERE name = ?", (task,))
        (ttl,) = self.db.execute("SELECT ttl FROM tasks WHERE name = ?", (task,)).fetchone()
        run = self.add_run(task, now, now + ttl, None)
        env = os.environ | {f"TASK_{key.upper()}": value for key, value in params.items()}
        keeper = [sys.executable, "-S", "-c", KEEPER, *command]
        # This process's stdin and stdout carry the protocol, so a worker must not inherit them.
        worker = subprocess.Popen(keeper, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self.workers.append(worker)
        self.add_spawn(run, worker.pid, time.time(), worker.pid)

    def pull(self, task: str, command: str) -> None:
        status = "blocked" if command == "block" else "queued"
        self.db.execute("UPDATE tasks SET status = ? WHERE name = ?", (status, task))

    def set(self, task: str, key: str, value: str) -> None:
        (params,) = self.db.execute("SELECT params FROM tasks WHERE name = ?", (task,)).fetchone()
        changed = json.dumps(json.loads(params) | {key: value})
        self.db.execute("UPDATE tasks SET params = ? WHERE name = ?", (changed, task))

    def limit(self, task: str, max_runtime: float) -> None:
        self.db.execute("UPDATE tasks SET ttl = ? WHERE name = ?", (max_runtime, task))

    def run_open(self, task: str) -> bool:
        (ended_at,) = self.db.execute("SELECT ended_at FROM runs WHERE task = ? ORDER BY id", (task,)).fetchone()
        return ended_at is None

    def alerts(self, task: str) -> list[int]:
        (status,) = self.db.execute("SELECT status FROM tasks WHERE name = ?", (task,)).fetchone()
        return self.holders(task) if status == "queued" else []


def children() -> dict[int, Process]:
    """Return the live children of this process."""
    processes = {int(name): read_process(int(name)) for name in os.listdir("/proc") if name.isdigit()}
    return {pid: process for pid, process in processes.items() if process and process.parent == os.getpid()}


def has_input(pid: int) -> bool:
    """Report whether the stdin of a process is a pipe with unread bytes."""
    path = f"/proc/{pid}/fd/0"
    with contextlib.suppress(OSError):  # The process has exited.
        if os.readlink(path).startswith("pipe:"):
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
                poll = select.poll()
                poll.register(pipe)
                return any(events & select.POLLIN for _, events in poll.poll(0))
    return False


class Copier(threading.Thread):
    """Copies a job's output, and notes when a leftover process last did any work."""

    def __init__(self, source: IO[bytes], sink: IO[bytes]) -> None:
        super().__init__()
        self.source = source
        self.sink = sink
        self.last_work = 0.0

    def run(self) -> None:
        while chunk := self.source.read(1 << 16):
            self.last_work = time.monotonic()
            self.sink.write(chunk)

    def wait_for_working_holders(self) -> None:
        exited = self.last_work = time.monotonic()
        while self.is_alive() and time.monotonic() < min(self.last_work + GRACE, exited + DEADLINE):
            self.join(0.2)
            if any(process.running or has_input(pid) for pid, process in children().items()):
                self.last_work = time.monotonic()


def run(command: list[str], output: str) -> None:
    """Run a command, end what it left behind, and copy its output until EOF."""
    # The command's orphans become children of this process, so no other process is ever signalled.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError("cannot become a subreaper")
    with open(output, "wb") as sink, subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, bufsize=0
    ) as job:
        assert job.stdout
        copier = Copier(job.stdout, sink)
        copier.start()
        job.wait()
        copier.wait_for_working_holders()
        with contextlib.suppress(ChildProcessError):  # no child is left
            while True:
                for pid in children():
                    os.kill(pid, signal.SIGKILL)
                os.wait()
        copier.join()


def handle(dispatcher: Dispatcher, request: Message) -> Message:
    """Answer one request to the dispatcher."""
    op = request["op"]
    with dispatcher.transaction():
        if op == "seed":
            dispatcher.seed(request)
        elif op == "dispatch":
            return {"said": dispatcher.dispatch()}
        elif op == "pull":
            dispatcher.pull(request["task"], request["lever"])
        elif op == "set":
            dispatcher.set(request["task"], request["key"], request["value"])
        elif op == "limit":
            dispatcher.limit(request["task"], request["max_runtime"])
        elif op == "limit_workers":
            dispatcher.max_workers = request["max_workers"]
        elif op == "run_open":
            return {"open": dispatcher.run_open(request["task"])}
        elif op == "alerts":
            return {"pids": dispatcher.alerts(request["task"])}
        else:
            return {"unsupported": f"unknown op {op}"}
    return {}


def main() -> None:
    def reply(request: Message, fields: Message) -> None:
        print(json.dumps({"id": request["id"], **fields}), flush=True)

    first = json.loads(sys.stdin.readline())
    if first["op"] == "run":
        run(first["command"], first["output"])
        reply(first, {})
        return
    dispatcher = Dispatcher(first["dir"])
    reply(first, {})
    for line in sys.stdin:
        request = json.loads(line)
        reply(request, handle(dispatcher, request))


if __name__ == "__main__":
    main()
