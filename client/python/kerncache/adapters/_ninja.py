"""Makes ninja rebuild what kerncache built, if any input of it has changed.

ninja goes by mtimes, and its depfiles lack system headers, libraries and the compiler. In a build
folder that holds RECEIPTS, the launcher leaves a receipt for each command. Before ninja runs, a
stale output loses its line in ninja's log, which makes ninja build it again. Neither the output nor
the build file is touched.
"""

import contextlib
import functools
import inspect
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._fallback import fall_back, switched_on
from . import _receipts
from ._folders import can_write
from ._process_limit import within_process_limit
from ._receipts import Checker, Row, State
from ._seams import Seams
from ._variables import variables_set

RECEIPTS = ".kerncache-receipts"
_SUMMARY = "summary"  # the rows of all receipts, each once and with its latest stamp
_NINJA_LOG = ".ninja_log"
_NINJA_DEPS = ".ninja_deps"


def _write(path: str, data: bytes) -> None:
    temporary = f"{path}.{os.getpid()}.tmp"
    with open(temporary, "wb") as file:
        file.write(data)
    os.replace(temporary, path)


class _BuildFolder:
    """The framework holds its lock on the folder while this is in use."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self._receipts = os.path.join(self.path, RECEIPTS)
        self._summary = os.path.join(self._receipts, _SUMMARY)
        self._checked: list[Row] = []  # the listing when all receipts last held

    def _listing(self) -> list[Row]:
        with os.scandir(self._receipts) as items:
            receipts = [item for item in items if item.name != _SUMMARY and "." not in item.name]
        rows = [
            (b"part", item.name.encode(), b"", _receipts.stamp(item.stat())) for item in receipts
        ]
        return sorted(rows)

    def find_stale(self) -> dict[str, State]:
        """The paths of the receipts that no longer hold."""
        os.makedirs(self._receipts, exist_ok=True)
        listing = self._listing()
        if listing == self._checked:
            return {}
        checker = Checker(self.path)
        summary = _receipts.read(self._summary)
        is_current = [row for row in summary if row[0] == b"part"] == listing
        if not is_current or checker.check(summary) is not State.SAME:
            paths = [os.path.join(self._receipts, row[1].decode()) for row in listing]
            receipts = {path: _receipts.read(path) for path in paths}
            states = {path: checker.check(rows) for path, rows in receipts.items()}
            if any(state is not State.SAME for state in states.values()):
                return {path: state for path, state in states.items() if state is not State.SAME}
            summary = listing + [row for rows in receipts.values() for row in rows]
            is_current = False
        if checker.renewed or not is_current:
            renewed = dict.fromkeys(checker.renewed.get(row, row) for row in summary)
            with contextlib.suppress(OSError):  # it only saves time
                _write(self._summary, _receipts.encode(renewed))
        self._checked = listing
        return {}

    def _outputs(self, receipt: str) -> dict[str, bytes]:
        outputs = _receipts.values(_receipts.read(receipt), b"output")
        return {self._real_path(name): digest for name, digest in outputs.items()}

    def _real_path(self, name: bytes) -> str:
        return os.path.realpath(os.path.join(self.path, os.fsdecode(name)))

    def invalidate(self, stale: Iterable[str]) -> None:
        """Has ninja rebuild the outputs of these receipts, but not one that another has rebuilt."""
        ours = {
            path
            for receipt in stale
            for path, digest in self._outputs(receipt).items()
            if os.path.isfile(path) and _receipts.file_digest(path) == digest
        }
        ninja_log = os.path.join(self.path, _NINJA_LOG)
        if ours and os.path.exists(ninja_log):
            with open(ninja_log, "rb") as file:
                # After a heading, each line has a start, an end, an mtime, an output and a hash.
                lines = [line.split(b"\t") for line in file]
            kept = [line for line in lines if len(line) < 5 or self._real_path(line[3]) not in ours]
            _write(ninja_log, b"".join(b"\t".join(line) for line in kept))
        for receipt in stale:
            os.unlink(receipt)

    def back_up(self, folder: str) -> dict[str, str]:
        """Copies all that a rebuild can change into `folder`. Returns the copy of each path."""
        receipts = [os.path.join(self._receipts, row[1].decode()) for row in self._listing()]
        paths = [os.path.join(self.path, name) for name in (_NINJA_LOG, _NINJA_DEPS)]
        paths += [*receipts, *(path for receipt in receipts for path in self._outputs(receipt))]
        return {
            path: shutil.copy2(path, os.path.join(folder, str(number)))
            for number, path in enumerate(paths)
            if os.path.isfile(path)
        }


def _restore(copies: dict[str, str]) -> None:
    for path, copy in copies.items():
        os.replace(shutil.copy2(copy, f"{path}.{os.getpid()}.tmp"), path)


@contextlib.contextmanager
def _tolerating_faults(folder: _BuildFolder) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = f"cannot check the inputs of {folder.path} ({error})"
        fall_back("receipts", cause, "ninja alone decides what is rebuilt")


def _rebuild_or_keep(folder: _BuildFolder, stale: Iterable[str], ninja: Callable[[], Any]) -> Any:
    """For a module with inputs that are gone, as in an image without the compiler. The framework
    alone would load that module, so a failure to rebuild it must not end the job."""
    copies: dict[str, str] = {}
    with tempfile.TemporaryDirectory(prefix="kerncache-") as backup:
        with _tolerating_faults(folder):
            copies = folder.back_up(backup)
            folder.invalidate(stale)
        try:
            return ninja()
        except RuntimeError:
            with _tolerating_faults(folder):
                _restore(copies)
    result = ninja()
    fall_back("old module", f"inputs of {folder.path} are gone", "it is used as it was built")
    return result


def _ccache_variables(rebuilds: bool) -> dict[str, str]:
    """Newer PyTorch releases put ccache in front of the compiler wherever it is installed."""
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if "CCACHE_DIR" not in os.environ and shutil.which("ccache") and not can_write(caches):
        return {"CCACHE_DISABLE": "1"}  # it would fail every compile
    # A hit in ccache leaves no receipt, and overlooks a new header that hides an old one.
    return {"CCACHE_RECACHE": "1"} if rebuilds else {}


def _build(folder: _BuildFolder, ninja: Callable[[], Any]) -> Any:
    stale: dict[str, State] = {}
    with _tolerating_faults(folder):
        stale = folder.find_stale()
        if State.UNSURE not in stale.values():
            folder.invalidate(stale)
    with variables_set(_ccache_variables(rebuilds=bool(stale))):
        is_unsure = State.UNSURE in stale.values()
        result = _rebuild_or_keep(folder, stale, ninja) if is_unsure else ninja()
    with _tolerating_faults(folder):
        folder.find_stale()  # writes the summary, so that the next job need not
    return result


def wrap(seams: Seams, module: str, name: str) -> None:
    """Wraps a function that runs ninja in the folder that is its first argument, and that raises
    RuntimeError with ninja's output."""
    parameters = list(inspect.signature(seams.find(module, name)).parameters)
    if not parameters or "dir" not in parameters[0]:
        raise seams.other_arguments(name)

    def checked(original: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(original)
        def run_ninja(*args: Any, **kwargs: Any) -> Any:
            ninja = functools.partial(original, *args, **kwargs)
            path = args[0] if args else kwargs.get(parameters[0])
            if path is None or switched_on("KERNCACHE_DISABLE"):
                return ninja()
            return _build(_BuildFolder(path), functools.partial(within_process_limit, path, ninja))

        return run_ninja

    seams.replace(module, name, checked)
