"""For `kerncache doctor`: installs the adapters of each framework that this Python has.

Each framework is imported in a process of its own, since one may crash or hang. main() prints a
line for each: "covered" or "uncovered", the framework's name, and a sentence, with tabs between.
"""

import importlib
import importlib.util
import logging
import multiprocessing
import os
import sys
import time
from multiprocessing.connection import Connection

from . import adapters
from ._fallback import log

_IMPORT_SECONDS = 100
_LONGEST_SENTENCE = 300


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(record.getMessage().removeprefix("kerncache: "))


def _package_of(module: str) -> str | None:
    """The installed package that would hold the module. A namespace, such as cuda, is none."""
    name = ""
    for part in module.split("."):
        name = f"{name}.{part}".lstrip(".")
        spec = importlib.util.find_spec(name)
        if spec is None:
            return None
        if spec.origin is not None:
            return name
    return None


def _install_adapters(framework: str) -> list[str]:
    """Imports each module that one of its adapters waits for. Returns what went wrong."""
    warnings = _Warnings()
    log.addHandler(warnings)
    for adapter, module, owner in adapters.ADAPTERS:
        if owner == framework:
            adapters.load_with(adapter, module, framework)
    tried: set[str] = set()
    while modules := sorted(adapters.awaited_modules() - tried):
        tried.add(modules[0])
        try:
            importlib.import_module(modules[0])
        except Exception as error:
            warnings.texts.append(f"{modules[0]} cannot be imported ({error})")
    return warnings.texts


def _examine(framework: str, package: str, parent: Connection) -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    faults = _install_adapters(framework)
    version = getattr(sys.modules.get(package), "__version__", "")
    parent.send((str(version), faults))


def _outcome(child: Connection, deadline: float) -> tuple[str, list[str]]:
    if not child.poll(max(0, deadline - time.monotonic())):
        return "", [f"its import did not end in {_IMPORT_SECONDS} s"]
    try:
        version, faults = child.recv()
    except EOFError:
        return "", ["its import ends the process"]
    return version, faults


def main() -> None:
    for switch in ("KERNCACHE_DISABLE", "KERNCACHE_STRICT"):
        os.environ.pop(switch, None)
    packages = {}
    for _, module, framework in adapters.ADAPTERS:
        if package := _package_of(module):
            packages[framework] = package

    forking = multiprocessing.get_context("fork")
    children = {}
    for framework, package in packages.items():
        reader, writer = forking.Pipe(duplex=False)
        process = forking.Process(target=_examine, args=(framework, package, writer))
        process.start()
        writer.close()
        children[framework] = (process, reader)

    deadline = time.monotonic() + _IMPORT_SECONDS
    for framework, (process, reader) in children.items():
        version, faults = _outcome(reader, deadline)
        process.kill()
        verdict = f"is not fully covered: {'; '.join(faults)}" if faults else "is covered"
        sentence = " ".join(f"{framework} {version} {verdict}".split())[:_LONGEST_SENTENCE]
        print("uncovered" if faults else "covered", framework, sentence, sep="\t")
