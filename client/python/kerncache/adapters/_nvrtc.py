"""What the adapters for NVRTC share: a compile that the framework may have to do itself."""

import os
import re
from collections.abc import Sequence

from .._errors import CompileError, Error, MissError
from .._fallback import fall_back
from .._nvrtc import NvrtcResult, Text, compile_nvrtc

# These keep state in the caller's process, or write files of their own.
_NOT_REPLAYED = re.compile(
    rb"--?(pch|create-pch|use-pch|instantiate-templates-in-pch|time|fdevice-time-trace"
    rb"|use-bundled-headers)\b"
)
# The nvrtcResults that the source or the options cause: an invalid option, a compile error and an
# invalid name expression.
_USERS_ERRORS = (5, 6, 10)


def try_compile(
    library: str,
    source: Text,
    name: Text,
    options: Sequence[Text],
    name_expressions: Sequence[Text] = (),
    label: str | None = None,
) -> NvrtcResult | None:
    """None means that the framework must call NVRTC itself, and so report any error in its way."""
    try:
        if any(_NOT_REPLAYED.match(os.fsencode(option)) for option in options):
            return None
        return compile_nvrtc(
            source, name, options, name_expressions=name_expressions, library=library, label=label
        )
    except (TypeError, ValueError):  # the framework judges its own arguments
        return None
    except MissError:
        raise
    except (Error, OSError) as error:
        if not (isinstance(error, CompileError) and error.exit_status in _USERS_ERRORS):
            fall_back("nvrtc", error, "NVRTC runs without the cache")
        return None


def library_name(major: int, minor: int) -> str:
    """The name by which the loader knows the libnvrtc of this version."""
    return "libnvrtc.so.11.2" if major == 11 and minor >= 2 else f"libnvrtc.so.{major}"
