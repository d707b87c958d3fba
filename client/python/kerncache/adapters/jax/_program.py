"""One compile of XLA's: whether it may be stored, and what its key needs beside JAX's own."""

import dataclasses
import functools
import os
import platform
import re
import shutil
from typing import Any

from jax._src import config, distributed, lib

from ... import _outcomes
from ..._fields import Digest, Pairs
from .._described import distinct
from .._host import cpu_model, distributions, file_digest
from .._stored import key_of
from ..tuning import _gpu
from . import _loaded

_FORMAT = 1
_DEFAULT_MIN_SECONDS = 1.0
_LARGEST_DESCRIBED_CONSTANT = 64  # elements
_DISTRIBUTIONS = ("jax", "nvidia_", "libtpu", "rocm", "libneuronxla", "neuronx")
_LIBRARIES = ("cuda_runtime", "cudnn", "cublas", "cusolver", "cusparse", "cufft")
_VARIABLES = (
    "XLA_",
    "TF_",
    "MOSAIC_GPU_",
    "NVIDIA_TF32_",
    "CUBLAS",
    "CUDNN_",
    "NPROC",
    "PJRT_NPROC",
)
_INCIDENTAL_VARIABLES = ("TF_CPP_", "TF_CONFIG", "CUDNN_PATH")


@dataclasses.dataclass
class Program:
    name: str
    module: Any
    key: str
    backend: Any
    devices: Any
    options: Any
    processes: list[int]  # those that own its devices
    coordinator: Any  # the client of jax.distributed, or None

    def fields(self) -> Pairs:
        functions = [each for each in self.module.body if "sym_name" in each.attributes]
        main = next(each for each in functions if each.attributes["sym_name"].value == "main")
        # Such as 8x4xf32. The types of a function's results follow from those of its arguments.
        arguments = str(main.attributes["function_type"]).partition("->")[0]
        yield "shapes", ",".join(re.findall(r"tensor<([^>]*)>", arguments))
        yield "device", distinct(device.device_kind for device in self.devices)
        yield "devices", len(self.devices)
        if self.backend.platform == "cpu":
            yield "cores", len(os.sched_getaffinity(0))
            yield "processor", Digest(cpu_model())
        yield "jaxlib", lib.jaxlib.version.__version__
        yield from _variables()
        yield "installation", Digest(_installation(), derived=True)
        text = self.module.operation.get_asm(large_elements_limit=_LARGEST_DESCRIBED_CONSTANT)
        yield "traced source", Digest(text, derived=True)

    def load(self, content: bytes) -> Any:
        executable = self.backend.deserialize_executable(content, self.devices, self.options)
        _loaded.remember(executable, content)
        return executable

    def dump(self, executable: Any, seconds: float) -> bytes | None:
        """None if it is below a threshold of the user's, or holds what XLA cannot serialize."""
        least = config.persistent_cache_min_compile_time_secs.value
        # A hit takes a tenth of even the smallest compile, so JAX's default is not followed.
        is_chosen = "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" in os.environ
        if seconds < least and (is_chosen or least != _DEFAULT_MIN_SECONDS):
            return None
        try:
            content: bytes = executable.serialize()
        except lib._jax.JaxRuntimeError:
            return None
        least_bytes = config.persistent_cache_min_entry_size_bytes.value
        return content if len(content) >= least_bytes else None


def describe(
    backend: Any,
    computation: Any,
    executable_devices: Any,
    compile_options: Any,
    host_callbacks: Any,
    module_name: str,
    cache_key: str,
) -> Program | None:
    """None for a compile that is left to JAX."""
    subject = f"jax {module_name}"
    if reason := _why_left_to_jax(backend, compile_options, host_callbacks):
        _outcomes.bypass(subject, reason)
        return None
    processes = sorted({device.process_index for device in executable_devices})
    coordinator = distributed.global_state.client
    if len(processes) > 1 and (coordinator is None or config.share_binary_between_hosts.value):
        _outcomes.bypass(subject, "its processes have no coordinator, or share binaries themselves")
        return None
    text = computation.operation.get_asm(enable_debug_info=True, large_elements_limit=0)
    if "@CustomSPMDPartitioning" in text:  # it calls Python code that is in no key
        _outcomes.bypass(subject, "it uses custom_partitioning")
        return None

    # JAX's key leaves out the names by which a profile shows operations, as of jax.named_scope.
    scopes = re.findall(r'loc\("([^"\n]*/[^"\n]*)"[()]', text)
    facts = [_FORMAT, cache_key, scopes, _variables(), _installation()]
    if backend.platform == "cpu" or "_xla_compute_type" in text:
        facts += [cpu_model(), len(os.sched_getaffinity(0))]  # XLA splits loops between the cores
    if backend.platform == "gpu":
        facts += [_gpu_models(executable_devices), _cuda_toolkit()]
    return Program(
        name=module_name,
        module=computation,
        key=key_of(*facts),
        backend=backend,
        devices=executable_devices,
        options=compile_options,
        processes=processes,
        coordinator=coordinator,
    )


def _why_left_to_jax(backend: Any, options: Any, host_callbacks: Any) -> str | None:
    if _is_switched_off():
        return "JAX's cache has a folder of its own or is switched off, or PGLE is on"
    if host_callbacks:
        return "it calls back into Python"
    if _uses_files(options):
        return "a flag of XLA's writes or reads a file"
    if isinstance(backend, lib._jax.CompileOnlyPyClient):
        return "it is compiled for devices that are not there"
    return None


def _is_switched_off() -> bool:
    return bool(
        config.compilation_cache_dir.value is not None
        or not config.enable_compilation_cache.value
        or config.enable_pgle.value  # whose key leaves out the profile
        or config.compilation_cache_expect_pgle.value
    )


def _uses_files(options: Any) -> bool:
    """Whether a flag makes XLA dump what it does, or read a file, such as a profile."""
    words = os.environ.get("XLA_FLAGS", "").split()
    if words and not words[0].startswith("-"):  # the name of a file of flags
        return True
    flags = [word.lstrip("-").partition("=")[::2] for word in words]
    for name, value in [*flags, *options.env_option_overrides]:
        is_path = "/" in str(value) or os.path.exists(str(value).strip("'\""))
        if "dump" in name or (is_path and name != "xla_gpu_cuda_data_dir"):
            return True
    return any(name.startswith("MOSAIC_GPU_DUMP") for name in os.environ)


def _variables() -> list[tuple[str, str]]:
    names = [name for name in os.environ if name.startswith(_VARIABLES)]
    counted = [name for name in names if not name.startswith(_INCIDENTAL_VARIABLES)]
    return [(name, os.environ[name]) for name in sorted(counted)]


@functools.cache
def _installation() -> list[Any]:
    """A jaxlib that was built from source has the version of a release, but its own commit."""
    commit = getattr(lib.jaxlib.version, "_git_hash", None)
    return [platform.machine(), commit, distributions(*_DISTRIBUTIONS)]


def _gpu_models(devices: Any) -> list[str]:
    """Autotuning chose the executable's kernels for this model and this driver."""
    local = [device for device in devices if device.process_index == device.client.process_index()]
    found = [_gpu.find(device.local_hardware_id) for device in local]
    return sorted({device.device_kind for device in devices} | {repr(g.model) for g in found if g})


@functools.cache
def _cuda_toolkit() -> list[Any]:
    """The libraries and the assembler, which need not come from Python's distributions."""
    if lib.cuda_versions is None:
        return []
    versions = [getattr(lib.cuda_versions, f"{name}_get_version")() for name in _LIBRARIES]
    chosen = re.findall(r"xla_gpu_cuda_data_dir=(\S+)", os.environ.get("XLA_FLAGS", ""))
    folders = [f"{folder}/bin" for folder in (*chosen, lib.cuda_path) if folder]
    search = [*folders, os.environ.get("PATH", ""), "/usr/local/cuda/bin"]
    ptxas = shutil.which("ptxas", path=os.pathsep.join(search))
    return [versions, ptxas and file_digest(ptxas)]
