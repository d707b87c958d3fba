"""NVRTC called directly, to compare with."""

import ctypes
import sysconfig
from pathlib import Path

_PACKAGES = Path(sysconfig.get_path("purelib"))
LIBRARY = next(_PACKAGES.glob("nvidia/*/lib/libnvrtc.so.*"), None)


def _texts(items):
    return (ctypes.c_char_p * len(items))(*(item.encode() for item in items))


def compile_plainly(source, name="default_program", options=(), headers=None, name_expressions=()):
    """The status, and a dictionary with the fields of an NvrtcResult that NVRTC gave."""
    nvrtc, program, headers = ctypes.CDLL(LIBRARY), ctypes.c_void_p(), headers or {}
    described = (source.encode(), name.encode(), len(headers))
    nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), *described, _texts(headers.values()), _texts(headers)
    )
    for expression in name_expressions:
        nvrtc.nvrtcAddNameExpression(program, expression.encode())
    status = nvrtc.nvrtcCompileProgram(program, len(options), _texts(options))

    def get(part):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{part}Size")(program, ctypes.byref(size))
        data = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{part}")(program, data)
        return data.raw

    def lowered(expression):
        found = ctypes.c_char_p()
        nvrtc.nvrtcGetLoweredName(program, expression.encode(), ctypes.byref(found))
        return found.value.decode()

    gave = {"log": get("ProgramLog")[:-1].decode(errors="replace")}
    if not status:
        gave |= {"ptx": get("PTX")[:-1], "cubin": get("CUBIN"), "ltoir": get("LTOIR")}
        gave |= {"optixir": get("OptiXIR")}
        gave["lowered_names"] = {each: lowered(each) for each in name_expressions}
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return status, gave
