"""A dispatcher whose own process does all the bookkeeping. It is right only while that process runs.

Each task is a file, which the dispatcher and the worker keep locked. A dispatcher that finds a task
running keeps its place in the line with another lock. With the argument "--wait", the other
dispatchers wait for that lock.
"""

import _thread
import fcntl
import json
import os
import sys

running = set()
max_workers = None


def try_lock(file):
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    except BlockingIOError:
        return False


def load(path):
    with open(path) as file:
        return json.load(file)


def save(path, task):
    with open(path + ".new", "w") as file:
        json.dump(task, file)
    os.rename(path + ".new", path)


def supervise(path, lock, pid):
    status = os.waitpid(pid, 0)[1]
    task = load(path)
    task["tries"] = task["tries"] - 1 if status else 0
    save(path, task)
    lock.close()
    running.remove(path)


def dispatch(path):
    if "--wait" in sys.argv and path not in running:
        fcntl.flock(line, fcntl.LOCK_EX)
    if path in running or len(running) == max_workers or not try_lock(line):
        return
    lock = open(path + ".lock", "w")
    if not try_lock(lock):
        return  # It stays first in the line.
    fcntl.flock(line, fcntl.LOCK_UN)
    task = load(path)
    if task["tries"] > 0:
        os.set_inheritable(lock.fileno(), True)
        pid = os.posix_spawn(task["command"][0], task["command"], os.environ)
        running.add(path)
        _thread.start_new_thread(supervise, (path, lock, pid))


for text in sys.stdin:
    request = json.loads(text)
    op, path, reply = request["op"], request.get("task", "") + ".task", {"id": request["id"]}
    if op == "open":
        os.chdir(request["dir"])
        line = open("line", "w")
    elif op == "seed":
        save(path, {"command": request["command"], "tries": 100})
    elif op == "dispatch":
        for name in sorted(os.listdir()):
            if name.endswith(".task"):
                dispatch(name)
    elif op == "limit_workers":
        max_workers = request["max_workers"]
    elif op == "limit_failures":
        save(path, load(path) | {"tries": request["max_failures"]})
    else:
        reply["unsupported"] = op
    print(json.dumps(reply), flush=True)
