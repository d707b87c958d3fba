"""Triton's C modules take the traced path."""

import pytest

pytestmark = pytest.mark.usefixtures("triton")

MODULE = '''
        import os
        from pathlib import Path
        from triton.backends.nvidia import driver
        from triton.runtime import build

        SOURCE = """
            #include <Python.h>
            #include <value.h>
            static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "answer"};
            PyMODINIT_FUNC PyInit_answer(void) {
                PyObject *module = PyModule_Create(&definition);
                PyModule_AddIntConstant(module, "value", VALUE);
                return module;
            }"""

        def answer(value):
            Path("value.h").write_text(f"#define VALUE {value}")
            return build.compile_module_from_src(SOURCE, "answer", include_dirs=[os.getcwd()])
'''


def test_an_edited_header_is_seen_though_tritons_folder_has_the_old_module(python):
    code = """
        answer(1)
        print(answer(2).value)
        import kerncache
        kerncache.enable()
        print(answer(3).value)
        print(answer(4).value)
    """
    assert python(MODULE + code, run=False).finish() == [1, 3, 4]


def test_tritons_own_driver_module_is_built_once(python, nvcc, tmp_path):
    stubs = tmp_path / "stubs"
    stubs.mkdir()
    (stubs / "libcuda.so.1").symlink_to(next(nvcc.parents[1].glob("lib*/stubs/libcuda.so")))
    code = """
        from triton.backends.nvidia.driver import CudaUtils
        print(CudaUtils().load_binary.__self__.__file__)
    """
    ranks = [python(code, TRITON_LIBCUDA_PATH=stubs, LD_LIBRARY_PATH=stubs) for _ in range(2)]
    first, second = (rank.finish() for rank in ranks)
    assert first == second
    assert not list(tmp_path.glob("triton*/**/*.so"))


def test_lease_holders_that_fill_the_pool_can_still_build(python, own_daemon):
    code = """
        from kernels import *
        before_compile.append(lambda: say(answer(5).value))
        compile_fill()
    """
    socket = own_daemon("--jobs", "1").socket
    assert python(MODULE + code, KERNCACHE_SOCKET=socket).finish() == [5]


def test_the_build_hook_replaces_the_build_in_tritons_calls_and_in_ours(python):
    code = """
        import triton, kerncache
        built = answer(6).__file__
        def hook(name, source, folder, library_dirs, include_dirs, libraries):
            print(name, "PyInit" in Path(source).read_text(), os.path.isdir(folder))
            return built
        triton.knobs.build.impl = hook
        print(answer(7).value)
        print(kerncache.compile_module_from_src(SOURCE, "answer").value)
    """
    assert python(MODULE + code).finish() == ["answer True True", 6] * 2
