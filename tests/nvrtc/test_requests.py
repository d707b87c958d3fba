"""compile_nvrtc() beside NVRTC itself, and what makes it compile again."""

import ctypes
import os
import shutil
import subprocess
import sys
import uuid

import pytest
from harness import BUILD, ROOT
from plain_nvrtc import LIBRARY, compile_plainly

import kerncache

ARCH = "-arch=sm_90"
TEMPLATE = """
#include "../in memory.h"
template <class T> __global__ void fill(T *x) { int unused; *x = VALUE + sizeof "é€"; }
namespace { __device__ int hidden; }
"""
pytestmark = pytest.mark.usefixtures("here")


def kernel(value="1", before=""):
    """A source that no other test has."""
    body = f'extern "C" __global__ void k(int *x) {{ *x = {value}; }}'
    return f"{before}\n{body} // {uuid.uuid4()}"


def ask(source, name="k.cu", options=(ARCH,), library=LIBRARY, **keywords):
    return kerncache.compile_nvrtc(source, name, options, library=library, **keywords)


def outcome(source, name="k.cu", options=(ARCH,), library=LIBRARY, **keywords):
    """That of a request, whose result must be what NVRTC gives here and now."""
    result = ask(source, name, options, library, **keywords)
    status, plain = compile_plainly(source, name, options, **keywords)
    assert (status, {field: getattr(result, field) for field in plain}) == (0, plain)
    return result.outcome


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("options", "formats"),
    [
        ([ARCH], {"ptx", "cubin"}),
        (["-arch=compute_90"], {"ptx"}),
        ([ARCH, "-dlto"], {"ltoir"}),
        ([ARCH, "-lineinfo", "-rdc=true"], {"ptx", "cubin"}),
        (["-arch=compute_90", "--optix-ir"], {"optixir"}),
    ],
)
def test_a_build_and_a_hit_are_what_nvrtc_gives(options, formats):
    call = {
        "source": kernel(before=TEMPLATE),
        "options": options,
        "headers": {"unused.h": "", "../in memory.h": "#define VALUE 3\r\n"},
        "name_expressions": ["fill<float>", "fill<unsigned long>"],
    }
    assert [outcome(**call), outcome(**call)] == ["built", "hit"]
    result = ask(**call)
    assert {
        name for name in ("ptx", "cubin", "ltoir", "optixir") if getattr(result, name)
    } == formats
    assert result.lowered_names["fill<float>"] == "_Z4fillIfEvPT_"
    assert 'variable "unused" was declared' in result.log


@pytest.mark.parametrize(
    "call",
    [
        {"source": "nonsense;"},
        {"source": '#include "missing.h"'},
        {"source": "", "options": ["--no-such-option"]},
        {"source": "", "name_expressions": ["absent<int>"]},
    ],
)
def test_an_error_has_nvrtcs_status_and_log(call):
    status, plain = compile_plainly(**call)
    with pytest.raises(kerncache.CompileError) as caught:
        kerncache.compile_nvrtc(**call, library=LIBRARY)
    assert status and plain["log"]
    assert (caught.value.exit_status, caught.value.diagnostics) == (status, plain["log"])


def test_each_part_of_a_request_is_in_its_key():
    source = kernel("N", '#include "a.h"\ntemplate <int> __global__ void t() {}')
    headers = {"a.h": "#define N 1", "b.h": "#define N 2"}
    call = {"source": source, "headers": headers, "name_expressions": ["t<1>"]}
    changes = [
        {},
        {"source": source + "\n__device__ int more;"},
        {"name": "other.cu"},
        {"options": ["-arch=sm_80"]},
        {"options": [ARCH, "-ftz=true"]},
        {"headers": headers | {"a.h": "#define N 3"}},
        {"headers": dict(zip(["b.h", "a.h"], headers.values(), strict=True))},
        {"name_expressions": ["t<2>"]},
    ]
    for expected in ("built", "hit"):
        assert {outcome(**call | change) for change in changes} == {expected}


@pytest.mark.parametrize("name", ["NVRTC_DISABLE_PCH", "EDG_BASE", "NVRTC_APPEND_FLAGS"])
def test_a_variable_that_nvrtc_reads_counts_and_a_ranks_does_not(monkeypatch, name):
    source = kernel()
    assert ask(source).outcome == "built"
    monkeypatch.setenv("RANK", "3")
    monkeypatch.setenv("UNRELATED", "3")
    assert ask(source).outcome == "hit"
    monkeypatch.setenv(name, "-w")
    assert ask(source).outcome == "built"


def test_a_header_that_changes_or_is_shadowed_rebuilds(here):
    call = (kernel("N", '#include "n.h"'), "k.cu", [ARCH, f"-I{here}/first", "-Isecond"])
    (here / "first").mkdir()
    for number, folder in enumerate(["second", "second", "first", "."]):
        write(here / folder / "n.h", f"#define N {number}")
        assert [outcome(*call), outcome(*call)] == ["built", "hit"]


def test_a_header_beside_the_named_source_counts(here):
    call = (kernel("N", '#include "n.h"'), f"{here}/sources/k.cu")
    for number in (1, 2):
        write(here / "sources/n.h", f"#define N {number}")
        assert [outcome(*call), outcome(*call)] == ["built", "hit"]


def link_libraries(folder):
    """NVRTC in another place, as in another virtual environment."""
    folder.mkdir(parents=True)
    for library in LIBRARY.parent.glob("libnvrtc*"):
        (folder / library.name).symlink_to(library)
    return folder / LIBRARY.name


def test_another_folder_and_environment_hit(here, monkeypatch):
    source, outcomes = kernel("N", "#include <n.h>"), []
    for place in (here / "one", here / "and two"):
        write(place / "venv/include/n.h", "#define N 5")
        (place / "work").mkdir()
        monkeypatch.chdir(place / "work")
        options = [ARCH, "-default-device", f"--include-path={place}/venv/include"]
        outcomes.append(outcome(source, "k.cu", options, link_libraries(place / "venv/lib")))
    assert outcomes == ["built", "hit"]


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("__device__ const char *where = __FILE__;", []),
        ("__device__ const char *where = __FILE__;", ["-dlto"]),
        ("__device__ void f() { int unused; }", []),
        ("__device__ int f() { return 1; }", ["-lineinfo", "-rdc=true"]),
    ],
)
def test_a_result_that_shows_a_folder_stays_with_it(here, header, options):
    source = kernel(before="#include <n.h>")
    for place in (here / "one", here / "two"):
        write(place / "n.h", header)
        assert outcome(source, "k.cu", [ARCH, f"-I{place}", *options]) == "built"


@pytest.mark.parametrize("pattern", ["libnvrtc.so.*", "libnvrtc-builtins.so.*"])
def test_another_library_rebuilds(here, jobs, pattern):
    library = link_libraries(here / "lib")
    job = f"""
        import json, kerncache
        print(json.dumps(kerncache.compile_nvrtc("", library="{library}").outcome))
    """
    [changed] = library.parent.glob(pattern)
    changed.unlink()
    shutil.copy(LIBRARY.parent / changed.name, changed)
    assert jobs.run(job) + jobs.run(job) == ["built", "hit"]
    with changed.open("ab") as file:
        file.write(b"\0")
    assert jobs.run(job) == ["built"]
    changed.unlink()


def test_builtins_that_the_caller_loaded_from_elsewhere_are_the_ones_used(here, jobs):
    [builtins] = LIBRARY.parent.glob("libnvrtc-builtins.so.*")
    copy = shutil.copy(builtins, here)
    job = f"""
        import ctypes, json, kerncache
        ctypes.CDLL("{copy}"), ctypes.CDLL("{LIBRARY}")
        print(json.dumps(kerncache.compile_nvrtc("").outcome))
    """
    assert jobs.run(job) + jobs.run(job) == ["built", "hit"]
    with open(copy, "ab") as file:
        file.write(b"\0")
    assert jobs.run(job) == ["built"]


def test_the_driver_is_never_loaded(here, monkeypatch):
    write(here / "driver.c", "__attribute__((constructor)) void start() { __builtin_trap(); }")
    subprocess.run(["gcc", "-shared", "driver.c", "-o", "libcuda.so.1"], check=True)
    (here / "libcuda.so").symlink_to("libcuda.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(here))
    assert ask(kernel()).outcome == "built"


def test_what_a_hit_could_not_repeat_is_done_each_time(here):
    source = kernel()
    for _ in range(2):
        result = ask(source, options=[ARCH, "--time=times.csv"])
        assert (result.outcome, result.reason) == ("uncached", f"the build wrote {here}/times.csv")
        (here / "times.csv").unlink()
    assert "__TIME__" in ask(kernel("__TIME__[7]")).reason


def test_the_library_is_found_among_those_loaded():
    ctypes.CDLL(LIBRARY)
    source = kernel()
    ways = (LIBRARY, LIBRARY.name, None)
    assert [ask(source, library=way).outcome for way in ways] == ["built", "hit", "hit"]


@pytest.mark.parametrize(
    ("library", "complaint"),
    [
        ("libnvrtc.so.1", "libnvrtc.so.1 is not loaded"),
        ("/missing/libnvrtc.so", "read the library /missing/libnvrtc.so: No such file"),
        ("libm.so.6", "undefined symbol: nvrtcCreateProgram"),
    ],
)
def test_a_wrong_library_is_named(library, complaint):
    with pytest.raises(kerncache.Error, match=complaint):
        ask("", library=library)


def test_without_a_daemon_it_still_compiles(here, monkeypatch):
    monkeypatch.delenv("KERNCACHE_STRICT")
    monkeypatch.setenv("KERNCACHE_SOCKET", str(here / "nobody"))
    monkeypatch.setattr("kerncache._client._daemon_failed", False)
    assert outcome(kernel()) == "uncached"


def test_the_c_library(here, node):
    program = ROOT / "tests/nvrtc/programs/request.c"
    libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lkerncache"]
    subprocess.run(["gcc", program, f"-I{ROOT}/client/include", *libraries], check=True)
    assert node.run(here / "a.out", LIBRARY).stdout.splitlines() == [
        "NVRTC needs a source",
        "no libnvrtc is loaded: load one, or give its path",
        "built cubin names ptx",
        "hit cubin names ptx",
        "compile 5",
        "NVRTC takes one source, not both k.cu and second.cu",
        "NVRTC takes no file, library or suffix, such as m",
        "only NVRTC takes a name expression, such as k<1>",
    ]


def test_the_example(node):
    example = [sys.executable, ROOT / "examples/python/nvrtc.py"]
    env = {"PYTHONPATH": ROOT / "client/python", "KERNCACHE_BUILD": os.fspath(BUILD)}
    first, second = (node.run(*example, env=env).stdout for _ in range(2))
    assert first.startswith("built: _Z5scaleIfEvPT_S0_ is in a cubin of")
    assert second == first.replace("built", "hit")
