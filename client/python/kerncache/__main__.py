"""`python -m kerncache`: the `kerncache` program, where its folder is not on PATH."""

import os
import signal
import sys

from ._native import prefix

if __name__ == "__main__":
    # Python ignores these two, and a program that it executes would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = os.path.join(prefix(), "bin", "kerncache")
    os.execv(program, [program, *sys.argv[1:]])
