"""What the adapters for NVRTC share: a compile that the framework may have to do itself."""

import functools
import os
import re
from collections.abc import Sequence
from enum import Enum

from .. import _outcomes, _verbose
from .._errors import CompileError, Error, MissError
from .._fallback import fall_back, switched_on
from .._fields import Digest, Pairs
from .._library import Option
from .._nvrtc import NvrtcRequest, NvrtcResult, Text, subject_of
from . import _overlap

# These keep state in the caller's process, or write files of their own.
_NOT_REPLAYED = re.compile(
    rb"--?(pch|create-pch|use-pch|instantiate-templates-in-pch|time|fdevice-time-trace"
    rb"|use-bundled-headers)\b"
)
_TARGET = re.compile(r"(?:-arch|--gpu-architecture)[= ](.+)")
_MACRO = re.compile(r"(?:-D|--define-macro=)\s*(\w+)=(.+)")
# The nvrtcResults that the source or the options cause: an invalid option, a compile error and an
# invalid name expression.
_USERS_ERRORS = (5, 6, 10)


class Unanswered(Enum):
    """Why the framework must call NVRTC itself, and so report any error in its own way."""

    REFUSED = "the cache cannot give this result"
    OVERLAPPED = "the result is being built and stored meanwhile"


def _fields(
    library: str, source: Text, options: Sequence[Text], name_expressions: Sequence[Text]
) -> Pairs:
    """The daemon compares the other options itself."""
    words = list(map(os.fsdecode, options))
    yield "source", Digest(source.encode(errors="replace") if isinstance(source, str) else source)
    yield from (("target", found[1]) for found in map(_TARGET.match, words) if found)
    if name_expressions:
        yield "expressions", ",".join(map(os.fsdecode, name_expressions))
    yield "nvrtc", os.path.basename(library)
    yield from ((found[1], found[2]) for found in map(_MACRO.match, words) if found)


def _get(request: NvrtcRequest, may_overlap: bool) -> NvrtcResult | Unanswered:
    may_overlap = may_overlap and not switched_on("KERNCACHE_REQUIRE_HIT")
    if not (may_overlap and _overlap.is_alone() and _overlap.has_idle_core()):
        return request.compile()
    request.set(Option.REQUIRE_HIT)
    request.set(Option.PROBE)
    try:
        return request.compile()
    except MissError:
        request.set(Option.REQUIRE_HIT, False)
        request.set(Option.PROBE, False)
        if not request.lacks_daemon:
            _overlap.store_meanwhile(request)
            _verbose.say(request.subject or "", "built", "it is stored in the background")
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
            reason = "an option keeps state in the process, or writes a file"
            _outcomes.bypass(subject_of(name, label), reason)
            return Unanswered.REFUSED
        fields = functools.partial(_fields, library, source, options, name_expressions)
        request = NvrtcRequest(source, name, options, {}, name_expressions, library, label, fields)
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
