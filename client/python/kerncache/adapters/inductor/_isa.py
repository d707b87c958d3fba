"""Remembers which vector instructions Inductor can use on the CPU.

To find out, it compiles a library for each set and loads it in a new Python.
"""

import contextlib
import hashlib
import re
import sys
from contextvars import ContextVar
from typing import Any

from ..._context import setting
from ..._errors import MissError
from ..._fallback import switched_on
from ..._groups import Group, get_or_lease
from .._host import cpu_model
from ._seams import contained, seams

_ISA = "torch._inductor.cpu_vec_isa"
_BUILDER = "torch._inductor.cpp_builder"
_INSTEAD = "every process probes the CPU's vector instructions"

# A probe can also fail for want of memory or disk, which says nothing about the next.
_UNSUPPORTED = re.compile(
    "unrecognized command.line option|unknown argument|unsupported option|not declared in this"
    "|undeclared identifier|does not name a type|unknown type name|target specific option mismatch"
)

_failures: ContextVar[list[str] | None] = ContextVar("kerncache_probe_failures", default=None)


def _key(isa: Any, code: str) -> bytes:
    toolchain = seams.find(_ISA, "_get_isa_dry_compile_fingerprint")(isa.build_arch_flags())
    facts = (code, isa.build_macro(), toolchain, cpu_model(), sys.version_info[:2])
    return hashlib.sha256(ascii(facts).encode()).digest()


def _noting_failure(original: Any) -> Any:
    def build(*args: Any, **kwargs: Any) -> Any:
        try:
            return original(*args, **kwargs)
        except Exception as error:
            if (failures := _failures.get()) is not None:
                failures.append(str(error))
            raise

    return build


def _probe(original: Any, isa: Any, code: str, lease: Group | None) -> bool:
    failures: list[str] = []
    with setting(_failures, failures):
        usable = bool(original(isa, code))
    certain = usable or any(map(_UNSUPPORTED.search, failures))
    if failures and not certain and switched_on("KERNCACHE_REQUIRE_HIT"):
        # Inductor would go on without these instructions.
        raise MissError(f"the probe for {isa} failed: {failures[0]}", "miss")
    if lease and certain:
        with contained(_INSTEAD):
            lease.add("usable", b"yes" if usable else b"no")
            lease.publish()
    return usable


def _remembering(original: Any) -> Any:
    def check_build(isa: Any, code: str) -> bool:
        # Without a compiler this raises what the probe would.
        seams.find(_BUILDER, "get_cpp_compiler")()
        with contextlib.ExitStack() as stack:
            lease = None
            with contained(_INSTEAD):
                label = f"probe_{str(isa).replace(' ', '_')}"
                # Inductor's folder may have the library, and then nothing is compiled.
                group = get_or_lease(
                    "torch-isa", _key(isa, code), label=label, require_hit=False, probe=True
                )
                stack.enter_context(group)
                if not group.leased:
                    return group.read("usable") == b"yes"
                lease = group
            return _probe(original, isa, code, lease)

    return check_build


def _install() -> None:
    seams.expect(_ISA, "VecISA.check_build", "self", "code")
    seams.expect(_ISA, "_get_isa_dry_compile_fingerprint", None)
    seams.find(_BUILDER, "get_cpp_compiler")
    seams.replace_method(_BUILDER, "CppBuilder.build", _noting_failure)
    seams.replace_method(_ISA, "VecISA.check_build", _remembering)


seams.install([(_install, _INSTEAD)])
