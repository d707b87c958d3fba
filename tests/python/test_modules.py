"""The four compile calls. They need neither Triton nor PyTorch."""

import ctypes
import os
import pickle
import shutil
import subprocess
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import kerncache

pytestmark = pytest.mark.usefixtures("in_process")

EXTENSION = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "answer"};
PyMODINIT_FUNC PyInit_answer(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "value", VALUE);
    return module;
}
"""


def value_in(path):
    return ctypes.CDLL(path).value()


def test_a_source_is_built_once_and_named_as_python_names_extensions(capsys):
    source = "#warning compiling\nint value(void) { return 7; }"
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(lambda _: kerncache.compile_so_from_src(source, "seven"), range(4)))
    assert "compiling" in capsys.readouterr().err
    assert paths == {kerncache.compile_so_from_src(source, "seven")}
    assert capsys.readouterr().err == ""
    (path,) = paths
    assert Path(path).name == "seven" + sysconfig.get_config_var("EXT_SUFFIX")
    assert value_in(path) == 7


def test_an_extension_is_imported_and_follows_its_flags():
    for value in (1, 2, 1):
        module = kerncache.compile_module_from_src(
            EXTENSION, "answer", ccflags=[f"-DVALUE={value}"]
        )
        assert (module.__name__, module.value) == ("answer", value)


def test_a_file_sees_its_folder_and_is_rebuilt_when_a_header_changes(tmp_path):
    folder = tmp_path / "my kernels"
    folder.mkdir()
    (folder / "answer.c").write_text("\ufeff#include <value.h>\r\n" + EXTENSION)
    for value in (3, 4):
        (folder / "value.h").write_text(f"#define VALUE {value}\n")
        os.utime(folder / "value.h", (1, 1))
        assert kerncache.compile_module_from_file(folder / "answer.c", "answer").value == value


def test_cpp_is_cpp17(tmp_path):
    source = 'extern "C" int value() { return __cplusplus; }'
    assert value_in(kerncache.compile_so_from_src(source, "std", language="c++")) == 201703
    (tmp_path / "std.cxx").write_text(source)
    assert value_in(kerncache.compile_so_from_file(str(tmp_path / "std.cxx"), "std")) == 201703


def test_cuda(nvcc):
    source = '__global__ void kernel() {}\nextern "C" int value() { return __CUDACC__ + 8; }'
    assert value_in(kerncache.compile_so_from_src(source, "device", language="cuda")) == 9


def test_the_lists_come_in_tritons_order(tmp_path):
    (tmp_path / "dep.h").write_text("int dep(void);")
    (tmp_path / "dep.c").write_text("int dep(void) { return 20; }")
    subprocess.run(["gcc", "-c", "-fPIC", "dep.c"], cwd=tmp_path, check=True)
    subprocess.run(["ar", "rc", "libdep.a", "dep.o"], cwd=tmp_path, check=True)
    source = "#include <dep.h>\nint value(void) { return dep() + MORE; }"
    path = kerncache.compile_so_from_src(
        source, "sum", [tmp_path], [None, str(tmp_path)], ["libdep.a", "m"], ["-DMORE=2"]
    )
    assert value_in(path) == 22


def test_the_back_ends_headers_are_searched(tmp_path, monkeypatch):
    (tmp_path / "backend.h").write_text("int value(void) { return 5; }")
    monkeypatch.setenv("TRITON_CUDART_PATH", str(tmp_path))
    assert value_in(kerncache.compile_so_from_src("#include <backend.h>", "backend")) == 5


def test_long_names_that_differ_at_the_end_stay_apart():
    source = "int value(void) { return 1; }"
    first, second, again = (kerncache.compile_so_from_src(source, "k" * 252 + end) for end in "aba")
    assert first == again != second
    assert value_in(first) == value_in(second) == 1


def test_a_compile_error_carries_the_compilers_messages_also_to_another_process():
    with pytest.raises(subprocess.CalledProcessError) as raised:
        kerncache.compile_so_from_src("int value(void) { return nowhere; }", "broken")
    for error in (raised.value, pickle.loads(pickle.dumps(raised.value))):
        assert isinstance(error, kerncache.CompileError)
        assert "nowhere" in error.diagnostics
        assert error.diagnostics.strip() in str(error)


def test_the_linkers_own_line_reaches_the_caller():
    with pytest.raises(kerncache.CompileError, match="cannot find -lcuda_absent"):
        kerncache.compile_so_from_src("int x;", "unlinked", libraries=["cuda_absent"])


def test_a_missing_python_h_names_the_package_and_installing_it_is_enough(tmp_path, monkeypatch):
    real = sysconfig.get_path("include")
    monkeypatch.setattr(sysconfig, "get_path", lambda *_: str(tmp_path / "include"))
    with pytest.raises(kerncache.CompileError, match=r"install python3\.\d+-dev "):
        kerncache.compile_module_from_src(EXTENSION, "answer", ccflags=["-DVALUE=6"])
    shutil.copytree(real, tmp_path / "include")
    assert kerncache.compile_module_from_src(EXTENSION, "answer", ccflags=["-DVALUE=6"]).value == 6


def test_a_stored_module_that_does_not_load_is_rebuilt_once_with_a_warning(caplog):
    for warnings in (0, 1):
        with pytest.raises(ImportError, match="PyInit_hollow"):
            kerncache.compile_module_from_src("int x;", "hollow")
        assert caplog.text.count("rebuilding hollow") == warnings


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: kerncache.compile_so_from_src("", "a", language="go"), ValueError, "'go'"),
        (lambda: kerncache.compile_so_from_src("", "a", ccflags="-O2"), TypeError, "ccflags"),
        (lambda: kerncache.compile_so_from_src("", "a", ccflags=["-D\0"]), ValueError, "null"),
        (lambda: kerncache.compile_so_from_src("", "../a"), kerncache.Error, r"\.\./a"),
        (lambda: kerncache.compile_so_from_file(__file__, "a"), ValueError, r"\.cxx"),
        (lambda: kerncache.compile_so_from_file("absent.c", "a"), FileNotFoundError, "absent.c"),
    ],
)
def test_bad_input_is_named(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_a_missing_compiler_is_named(monkeypatch):
    monkeypatch.setenv("CC", "/nowhere/cc")
    with pytest.raises(RuntimeError, match="/nowhere/cc"):
        kerncache.compile_so_from_src("int x;", "a")
    monkeypatch.delenv("CC")
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(RuntimeError, match="CC"):
        kerncache.compile_so_from_src("int x;", "a")


def test_many_held_paths_do_not_use_up_descriptors():
    source = "int value(void) { return 1; }"
    kerncache.compile_so_from_src(source, "held")
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(50):
        kerncache.compile_so_from_src(source, "held")
    assert len(os.listdir("/proc/self/fd")) <= before + 2


def test_without_a_daemon_it_builds_after_one_warning_or_in_strict_mode_fails(python, tmp_path):
    code = """
        import ctypes, kerncache
        for n in (1, 2):
            path = kerncache.compile_so_from_src(f"int value() {{ return {n}; }}", "alone")
            print(ctypes.CDLL(path).value())
    """
    absent = str(tmp_path / "absent")
    alone = python(code, KERNCACHE_SOCKET=absent, KERNCACHE_STRICT="", PYTHONWARNINGS="error")
    assert alone.finish() == [1, 2]
    assert alone.errors.count("kerncache:") == 1
    assert absent in alone.errors
    assert "DaemonError" in python(code, KERNCACHE_SOCKET=absent).failure()


def test_the_example_runs(python):
    example = Path(__file__).parents[2] / "examples/python/extension.py"
    assert "triple(14) = 42" in python(example).finish()[0]
