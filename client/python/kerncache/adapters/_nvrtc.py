"""What the adapters for NVRTC share: a compile that the framework may have to do itself."""

import os
import re
from collections.abc import Sequence
from enum import Enum

from .._errors import CompileError, Error, MissError
from .._fallback import fall_back, switched_on
from .._library import Option
from .._nvrtc import NvrtcRequest, NvrtcResult, Text
from . import _overlap

# These keep state in the caller's process, or write files of their own.
_NOT_REPLAYED = re.compile(
    rb"--?(pch|create-pch|use-pch|instantiate-templates-in-pch|time|fdevice-time-trace"
    rb"|use-bundled-headers)\b"
)
# The nvrtcResults that the source or the options cause: an invalid option, a compile error and an
# invalid name expression.
_USERS_ERRORS = (5, 6, 10)


class Unanswered(Enum):
    """Why the framework must call NVRTC itself, and so report any error in its own way."""

    REFUSED = "the cache cannot give this result"
    OVERLAPPED = "the result is being built and stored meanwhile"


def _get(request: NvrtcRequest, may_overlap: bool) -> NvrtcResult | Unanswered:
    may_overlap = may_overlap and not switched_on("KERNCACHE_REQUIRE_HIT")
    if not (may_overlap and _overlap.is_alone() and _overlap.has_idle_core()):
        return request.compile()
    request.set(Option.REQUIRE_HIT)
    try:
        return request.compile()
    except MissError:
        request.set(Option.REQUIRE_HIT, False)
        if not request.lacks_daemon:
            _overlap.store_meanwhile(request)
        return Unanswered.OVERLAPPED


def try_compile(
    library: str,
    source: Text,
    name: Text,
    options: Sequence[Text],
    name_expressions: Sequence[Text] = (),
    label: str | None = None,
    may_overlap: bool = True,
) -> NvrtcResult | Unanswered:
    try:
        if any(_NOT_REPLAYED.match(os.fsencode(option)) for option in options):
            return Unanswered.REFUSED
        request = NvrtcRequest(source, name, options, {}, name_expressions, library, label)
    except (TypeError, ValueError):  # the framework judges its own arguments
        return Unanswered.REFUSED
    try:
        return _get(request, may_overlap)
    except MissError:
        raise
    except (Error, OSError) as error:
        if not (isinstance(error, CompileError) and error.exit_status in _USERS_ERRORS):
            fall_back("nvrtc", error, "NVRTC runs without the cache")
        return Unanswered.REFUSED


def library_name(major: int, minor: int) -> str:
    """The name by which the loader knows the libnvrtc of this version."""
    return "libnvrtc.so.11.2" if major == 11 and minor >= 2 else f"libnvrtc.so.{major}"
