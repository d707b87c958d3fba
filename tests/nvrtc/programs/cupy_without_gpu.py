"""CuPy's own compile path, with an H100 made up and the driver's loading of modules left out."""

import types

from cupy._core import core
from cupy.cuda import compiler


class Module:
    mapping = None

    def load(self, cubin):
        self.cubin = cubin

    def _set_mapping(self, mapping):
        self.mapping = mapping


compiler.function = types.SimpleNamespace(Module=Module)
compiler._get_arch = lambda: "90"
compiler._get_arch_for_options_for_nvrtc = compiler._get_arch_for_options_for_nvrtc.__wrapped__


def compile_module(source, options=(), **keywords):
    """As RawModule and CuPy's own kernels do."""
    options = core.assemble_cupy_compiler_options(tuple(options))
    return compiler._compile_module_with_cache(source, options, **keywords)


def elementwise(name, operation):
    """The source that CuPy writes for an elementwise kernel."""
    return f"""
    #include <cupy/complex.cuh>
    #include <cupy/carray.cuh>
    #include <cupy/atomics.cuh>
    #include <cupy/math_constants.h>
    extern "C" __global__ void {name}(CArray<float, 2, true, true> array, CIndexer<2> indexer) {{
        CUPY_FOR(i, indexer.size()) {{
            indexer.set(i);
            float &x = array[indexer.get()];
            {operation};
        }}
    }}"""
