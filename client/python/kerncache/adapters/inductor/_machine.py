"""The CPU, as far as generated code depends on it."""

import functools

# Of x86, Arm, POWER and IBM Z.
_FIELDS = ("model name", "flags", "CPU implementer", "CPU part", "Features", "cpu", "features")


@functools.cache
def cpu_model() -> list[str]:
    lines = []
    with open("/proc/cpuinfo") as file:
        for line in file:
            if not line.strip():  # the end of the first core
                break
            if line.partition(":")[0].strip() in _FIELDS:
                lines.append(line)
    return lines
