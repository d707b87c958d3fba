"""Imports PyTorch once, and loads an extension in a forked child for each line of input.

A line is a JSON object: the child's `folder` and `env`, the `arguments` for load(), and the files
for its `log` and its `result`. The answer is the child's id, which is also its session's.
"""

import ctypes
import json
import os
import signal
import sys
import traceback

from torch.utils import cpp_extension


def load(job):
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    log = os.open(job["log"], os.O_WRONLY | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.chdir(job["folder"])
    os.environ.update(job["env"])
    try:
        path = cpp_extension.load("answer", is_python_module=False, **job["arguments"])
        result = {"path": path, "value": ctypes.CDLL(path).value()}
    except Exception:
        result = {"value": None, "error": traceback.format_exc()}
    with open(job["result"], "w") as file:
        print(json.dumps(result), file=file)
    os._exit(0)


signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for line in sys.stdin:
    print(os.fork() or load(json.loads(line)), flush=True)
