"""Triton's C modules are built through the traced path, and kept in Triton's folder."""

import shutil
from pathlib import Path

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

# A module whose header, answer.h, is found through a variable, so its call names no user's file.
LOAD = '''
        from triton.runtime import build

        SOURCE = """
            #include <Python.h>
            #include <answer.h>
            static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "answer"};
            PyMODINIT_FUNC PyInit_answer(void) {
                PyObject *module = PyModule_Create(&definition);
                PyModule_AddIntConstant(module, "value", ANSWER);
                return module;
            }"""
        print(build.compile_module_from_src(SOURCE, "answer").value)
'''


@pytest.fixture
def load(python, tmp_path):
    """Starts LOAD. All its runs have one Triton folder."""
    (tmp_path / "system").mkdir()
    (tmp_path / "system/answer.h").write_text("#define ANSWER 1")
    shared = {"TRITON_CACHE_DIR": tmp_path / "triton", "C_INCLUDE_PATH": tmp_path / "system"}
    return lambda **options: python(LOAD, **shared | options)


@pytest.fixture
def no_compiler(tmp_path):
    """A value for PATH. Triton's key has what `file` says about Python."""
    (tmp_path / "bare").mkdir()
    if program := shutil.which("file"):
        (tmp_path / "bare/file").symlink_to(program)
    return tmp_path / "bare"


@pytest.mark.parametrize("run_first", [True, False])
def test_a_folder_warmed_either_way_serves_both_without_a_compiler(load, no_compiler, run_first):
    assert load(run=run_first).finish() == [1]
    for run in (True, False):
        job = load(run=run, PATH=no_compiler, KERNCACHE_STRICT="0")
        assert job.finish() == [1]
        assert "Triton builds" not in job.errors


def test_a_module_in_the_folder_needs_no_daemon_and_follows_its_inputs(load, tmp_path):
    header = tmp_path / "system/answer.h"
    assert load().finish() == [1]
    assert load(KERNCACHE_SOCKET=tmp_path / "no-daemon").finish() == [1]
    header.write_text("#define ANSWER 2")
    assert load().finish() == [2]

    header.unlink()
    job = load(KERNCACHE_STRICT="0")
    assert job.finish() == [2]
    assert job.errors.count("is used as it was built") == 1
    header.write_text("#error broken header")
    assert "broken header" in load(KERNCACHE_STRICT="0").failure()


def test_a_module_follows_the_compiler_that_path_leads_to(load, node, tmp_path):
    (tmp_path / "system/answer.h").write_text("#ifndef ANSWER\n#define ANSWER 1\n#endif")
    assert load().finish() == [1]
    other = tmp_path / "bin/gcc"
    other.parent.mkdir()
    other.write_text(f'#!/bin/sh\nexec {shutil.which("gcc")} -DANSWER=2 "$@"')
    other.chmod(0o755)
    assert load(PATH=f"{other.parent}:{node.env['PATH']}").finish() == [2]


def test_a_module_that_was_cut_short_is_replaced(load, tmp_path):
    assert load(run=False).finish() == [1]
    [module] = tmp_path.glob("triton/*/answer*.so")
    module.write_bytes(module.read_bytes()[:5000])
    assert load().finish() == [1]


def test_only_our_own_call_searches_the_sources_folder(python, tmp_path):
    for folder, value in (("source", 1), ("flagged", 7)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "config.h").write_text(f"#define VALUE {value}")
    (tmp_path / "source/f.c").write_text("#include <config.h>\nint f(void) { return VALUE; }")
    code = """
        import ctypes, kerncache
        from triton.runtime import build
        for package in (build, kerncache):
            if call := getattr(package, "compile_so_from_file", None):  # Triton 3.6 lacks it
                print(ctypes.CDLL(call("source/f.c", "f", ccflags=["-Iflagged"])).f())
    """
    *alone, _ = python(code, run=False).finish()
    assert alone in ([7], [])
    assert python(code).finish() == [*alone, 1]


def test_a_users_cache_manager_is_asked_for_a_module(python):
    code = """
        import triton
        class Own(triton.runtime.cache.FileCacheManager):
            def get_file(self, name):
                print("get", name.split(".")[0])
            def put(self, data, name, binary=True):
                print("put", name.split(".")[0])
                return super().put(data, name, binary)
        triton.knobs.cache.manager_class = Own
        print(answer(8).value)
    """
    assert python(MODULE + code, KERNCACHE_STRICT="0").finish() == ["get answer", "put answer", 8]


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


def test_tritons_own_driver_module_is_built_once(python, node, nvcc, tmp_path):
    stubs = tmp_path / "stubs"
    stubs.mkdir()
    (stubs / "libcuda.so.1").symlink_to(next(nvcc.parents[1].glob("lib*/stubs/libcuda.so")))
    code = """
        from triton.backends.nvidia.driver import CudaUtils
        print(CudaUtils().load_binary.__self__.__file__)
    """
    before = node.stats()["builds"]
    ranks = [python(code, TRITON_LIBCUDA_PATH=stubs, LD_LIBRARY_PATH=stubs) for _ in range(2)]
    first, second = (rank.finish() for rank in ranks)
    assert Path(first[0]).read_bytes() == Path(second[0]).read_bytes()
    assert node.stats()["builds"] - before == 1


def test_triton_is_hashed_while_its_first_module_is_built(python, own_daemon):
    node = own_daemon()
    gate = node.gate()
    building = """
        from triton.runtime import cache

        cache.triton_key = lambda: print("hashing", flush=True)
        print(answer(7).value)
    """
    process = python(MODULE + building, KERNCACHE_SOCKET=node.socket, CC=gate.path)
    assert process.read() == "hashing"
    gate.open()
    assert process.finish() == [7]


def test_lease_holders_that_fill_the_pool_can_still_build(python, own_daemon):
    code = """
        from small_kernels import *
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
        os.environ["TRITON_CACHE_DIR"] += "-empty"
        print(answer(7).value)
        print(kerncache.compile_module_from_src(SOURCE, "answer").value)
    """
    assert python(MODULE + code).finish() == ["answer True True", 6] * 2
