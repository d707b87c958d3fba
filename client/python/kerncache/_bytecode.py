"""Finds out, as a job's Python exits, what it spent on modules that had no bytecode.

Timing each import would put a frame of ours into tracebacks. So this looks at the modules' files
afterwards, and compiles a sample of them again.
"""

import os
import sys
import time

_TOOL = "python-bytecode"  # as in proto/journal.h
_SAMPLED_MODULES = 16
_LEAST_BYTES = 256 * 1024  # less source than this compiles in a tenth of a second
_MOST_SAMPLE_BYTES = 128 * 1024
_SAMPLE_SHARE = 50  # so the measurement adds about a fiftieth to the time that it measures
_HEADER_BYTES = 16
_ModuleType = type(sys)


def _source_modules() -> list[tuple[str, str]]:
    """Each one's source and bytecode. A lazy module would load at a look at its attributes."""
    found = []
    for name, module in list(sys.modules.items()):
        if type(module) is not _ModuleType or name.partition(".")[0] == "kerncache":
            continue
        spec = module.__dict__.get("__spec__")
        if spec and type(spec.loader).__name__ == "SourceFileLoader" and spec.cached:
            found.append((spec.origin, spec.cached))
    return found


def _fits(header: bytes, source: os.stat_result) -> bool:
    """PEP 552 has the layout. A file with flags has a hash instead of a time and a size."""
    flags, mtime, size = (int.from_bytes(header[at : at + 4], "little") for at in (4, 8, 12))
    return bool(flags) or (mtime, size) == (int(source.st_mtime) % 2**32, source.st_size % 2**32)


def _state(source: str, cached: str, started: float) -> str | None:
    """None unless the next run, or the next container, would compile this module again."""
    try:
        with open(cached, "rb", buffering=0) as file:
            written = os.fstat(file.fileno())
            if not _fits(file.read(_HEADER_BYTES), os.stat(source)):
                return "missing"
    except OSError:
        return "missing" if os.path.exists(source) else None
    is_new = written.st_mtime >= started
    return "new" if is_new and _is_on_root(os.path.dirname(cached)) else None


def _is_on_root(folder: str) -> bool:
    return os.stat(folder).st_dev == os.stat("/").st_dev


def _seconds_to_compile(sizes: dict[str, int]) -> float:
    import warnings

    total = sum(sizes.values())
    wanted = min(total // _SAMPLE_SHARE, _MOST_SAMPLE_BYTES)
    sampled, seconds = 0, 0.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for source in sorted(sizes, key=lambda path: (sizes[path] > wanted, hash(path))):
            with open(source, "rb") as file:
                text = file.read()
            before = time.perf_counter()
            compile(text, source, "exec", dont_inherit=True)
            seconds += time.perf_counter() - before
            sampled += len(text)
            if sampled >= wanted:
                break
    return seconds * total / sampled


def _main_folder(sizes: dict[str, int]) -> str:
    """The item of sys.path that has most of these bytes."""
    folders = sorted((os.path.abspath(each) for each in sys.path), key=len, reverse=True)
    totals: dict[str, int] = {}
    for source, size in sizes.items():
        inside = (each for each in folders if source.startswith(each + os.sep))
        folder = next(inside, os.path.dirname(source))
        totals[folder] = totals.get(folder, 0) + size
    return max(totals, key=totals.__getitem__)


def report(started: float) -> None:
    """`started` is the time of day at which this Python began."""
    modules = _source_modules()
    sample = modules[:: -max(len(modules) // _SAMPLED_MODULES, 1)]
    if not any(_state(*module, started) for module in sample):
        return
    states = {source: _state(source, cached, started) for source, cached in modules}
    for state in ("missing", "new"):
        sizes = {path: os.path.getsize(path) for path, each in states.items() if each == state}
        if sum(sizes.values()) < _LEAST_BYTES:
            continue
        from ._library import Outcome
        from ._outcomes import record

        subject, seconds = f"{_TOOL} {_main_folder(sizes)}", _seconds_to_compile(sizes)
        if state == "missing":
            record(subject, Outcome.UNCACHED, "did not keep their bytecode", seconds=seconds)
        else:  # the report knows whether the root folder is a container's
            record(
                subject, Outcome.BUILT, "their bytecode goes with the container", seconds=seconds
            )
