"""The kernel tools: ahead-of-time linking, extern stubs, tensor descriptors and profiling."""

from ._externs import Externs
from ._library import InputError
from ._link import Linker
from ._profile import Trace, disable_language, enable_language, profile_flags
from ._tensor import TensorDescriptor, TensorError

__all__ = [
    "Externs",
    "InputError",
    "Linker",
    "TensorDescriptor",
    "TensorError",
    "Trace",
    "disable_language",
    "enable_language",
    "profile_flags",
]
