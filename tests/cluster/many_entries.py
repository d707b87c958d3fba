"""A job that asks for numbered entries, and prints the number of each.

many_entries.py modules|files|groups|probes FIRST COUNT [THREADS]

`files` builds kN.c from the working folder. `probes` never builds, and prints null for a miss. With
several threads, each process has an order of its own.
"""

import ctypes
import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import kerncache


def module(number: int) -> int:
    text = f"#include <stdlib.h>\nint value(void) {{ return {number}; }}"
    return ctypes.CDLL(kerncache.compile_so_from_src(text, f"k{number}")).value()


def file(number: int) -> int:
    return ctypes.CDLL(kerncache.compile_so_from_file(f"k{number}.c", f"k{number}")).value()


def group(number: int) -> int:
    files = kerncache.get_or_produce("test", str(number), lambda: {"file": b"%1000d" % number})
    return int(files["file"])


def probe(number: int) -> int | None:
    try:
        with kerncache.get_or_lease("test", str(number), require_hit=True) as found:
            return int(found.read("file"))
    except kerncache.MissError:
        return None


ask = {"modules": module, "files": file, "groups": group, "probes": probe}[sys.argv[1]]
first, count, threads = map(int, [*sys.argv[2:], "1"][:3])
numbers = list(range(first, first + count))
if threads > 1:
    with ThreadPoolExecutor(threads) as pool:
        results = {n: pool.submit(ask, n) for n in random.sample(numbers, count)}
    print(json.dumps([results[n].result() for n in numbers]))
else:
    print(json.dumps([ask(n) for n in numbers]))
