"""A Python that imports a framework once, and runs each job that it is sent in a forked child.

A line of input is a JSON list of jobs, which run at the same time. Each has a `script`, its `env`
and a `log` for its errors. The answer is a list of their exit statuses. As a program, it imports
the modules that its arguments name.
"""

import importlib
import json
import os
import runpy
import signal
import sys
import threading
import traceback

LONGEST_JOB = 600


def run(job):
    signal.alarm(LONGEST_JOB)
    log = os.open(job["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.environ.update(job["env"])
    sys.path.insert(0, os.path.dirname(job["script"]))
    status = 0
    try:
        runpy.run_path(job["script"], run_name="__main__")
    except BaseException:
        traceback.print_exc()
        status = 1
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def serve():
    for line in sys.stdin:
        children = [os.fork() or run(job) for job in json.loads(line)]
        print(json.dumps([os.waitpid(child, 0)[1] for child in children]), flush=True)


if __name__ == "__main__":
    for module in sys.argv[1:]:
        importlib.import_module(module)
    serve()
