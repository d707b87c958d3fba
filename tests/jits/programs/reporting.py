"""What every job may use."""

import json
import os
import sys
import tempfile

__all__ = ["install", "os", "say", "sys"]


def say(value):
    with open(os.environ["REPORT"], "a") as report:
        print(json.dumps(value), file=report)


def install(distribution):
    """Makes it seem that the distribution NAME-VERSION is installed."""
    folder = tempfile.mkdtemp()
    os.mkdir(f"{folder}/{distribution}.dist-info")
    sys.path.append(folder)
