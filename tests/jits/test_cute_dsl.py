"""CuTe DSL, for a named architecture. Only host code is run."""

import functools
import json

import pytest

pytestmark = pytest.mark.jits

PRELOAD = ["cute_program"]
HEADER = "from cute_program import *"
COMPILE = "say(compiles())"
# Each job has a folder of its own, so this kernel's source moves.
MOVING = """
    @cute.kernel
    def fill(tensor):
        tensor[0] = 1.0

    @cute.jit
    def start(tensor):
        fill(tensor).launch(grid=(1, 1, 1), block=(1, 1, 1))

    compiled = build(function=start, options=os.environ.get("OPTIONS", ""))
    say([object_digest(compiled), bool(runs)])
"""


def test_the_object_is_stocks_wherever_the_source_lies(job):
    digest, _ = job(MOVING, CUTE_DSL_NO_CACHE=1).said[0]
    assert job(MOVING).said + job(MOVING).said == [[digest, True], [digest, False]]


def test_with_line_information_the_sources_folder_counts(job):
    said = [job(MOVING, OPTIONS="--generate-line-info").said[0] for _ in range(2)]
    assert [compiled for _, compiled in said] == [True, True]


@pytest.mark.parametrize("options", ["", "--enable-tvm-ffi"])
def test_stored_host_code_runs(job, options):
    program = f"""
        import numpy

        @cute.jit
        def twice(tensor):
            tensor[1] = tensor[0] * 2

        values = numpy.array([21, 0], dtype=numpy.float32)
        tensor = cute.runtime.from_dlpack(values, enable_tvm_ffi={bool(options)})
        cute.compile(twice, tensor, options={options!r})(tensor)
        say([float(values[1]), bool(runs)])
    """
    assert job(program).said + job(program).said == [[42, True], [42, False]]


HOST_CODE = """
    from kerncache.adapters import cute_dsl

    @cute.jit
    def scaled(tensor):
        tensor[1] = tensor[0] * int(os.environ.get("FACTOR", 2))

    if "CPU" in os.environ:
        cute_dsl.cpu_model = lambda: [os.environ["CPU"]]
    compiled = build(function=scaled, options="--enable-tvm-ffi")
    compiled.export_to_c(path := __file__ + os.environ.get("FORMAT", ".o"), "exported")
    say(hashlib.sha256(open(path, "rb").read()).hexdigest())
"""


def test_the_hosts_machine_code_is_stocks_and_is_compiled_once_for_a_cpu(kc, job):
    def run(**variables):
        """The exported object, and how many modules LLVM compiled."""
        before = count_host_code()
        return job(HOST_CODE, **variables).said[0], count_host_code() - before

    def count_host_code():
        return len(json.loads(kc.cli("ls", "--json", "--program", "cute-host").stdout))

    stock, stored = run(CUTE_DSL_NO_CACHE=1)
    assert stored == 0
    assert [run(), run()] == [(stock, 2), (stock, 0)]  # one to call, and one to export
    assert run(CPU="another", KERNCACHE_REQUIRE_HIT=1) == (stock, 2)
    for change in ({"FACTOR": 3}, {"FORMAT": ".ll"}):
        changed, stored = run(**change)
        assert stored and changed != stock and changed == run(**change, CUTE_DSL_NO_CACHE=1)[0]


@pytest.mark.parametrize("options", ["", "--generate-line-info --enable-assertions"])
def test_the_hosts_machine_code_is_right_wherever_the_source_lies(job, options):
    program = f"""
        from cutlass._mlir._mlir_libs._cutlass_ir import _aot_support

        @cute.jit
        def twice(tensor):
            tensor[1] = tensor[0] * 2

        def compared(*args, cached=_aot_support.export_module_to_bytes, **kwargs):
            found = cached(*args, **kwargs)
            say(found == cached.__wrapped__(*args, **kwargs))
            return found

        _aot_support.export_module_to_bytes = compared
        build(function=twice, options="--enable-tvm-ffi {options}")
    """
    assert job(program).said + job(program).said == [True, True]


def test_eight_cold_processes_compile_each_kernel_once(ranks):
    done = ranks("say(compiles(2.0)); say(compiles(3.0))", *[{}] * 8)
    assert [sum(each.said[kernel] for each in done) for kernel in (0, 1)] == [1, 1]


CHANGES = {
    "constant": "say(compiles(2.0000002))",
    "architecture": "say(compiles(options='--gpu-arch sm_100a'))",
    "optimization": "say(compiles(options='--opt-level 1'))",
    "assertions": "say(compiles(options='--enable-assertions'))",
    "ptxas": "say(compiles(options='--ptxas-options=-maxrregcount=32'))",
    "compiler": f"""
        from kerncache.adapters import cute_dsl

        cutlass.cutlass_dsl.cutlass._get_baked_dso_digest = lambda name: b"another build"
        cute_dsl._compiler_build.cache_clear()
        {COMPILE}
    """,
}


def test_each_change_misses_and_is_stored(job):
    job(COMPILE)
    for name, text in CHANGES.items():
        assert job(text).said + job(text).said == [True, False], name


def test_a_linked_library_counts_with_its_bytes(kc, job):
    def build(factor):
        kc.write("f.c", f"float scaled(float x) {{ return {factor} * x; }}")
        kc.run("clang", "--target=nvptx64-nvidia-cuda", "-O1", "-emit-llvm", "-c", "f.c")
        program = f"""
            @cute.extern(source=cute.BitCode("{kc.dir}/f.bc"))
            def scaled(x: cutlass.Float32) -> cutlass.Float32: ...

            @cute.kernel
            def apply(tensor):
                tensor[0] = scaled(tensor[0])

            @cute.jit
            def start(tensor):
                apply(tensor).launch(grid=(1, 1, 1), block=(1, 1, 1))

            say(object_digest(build(function=start)))
            say(bool(runs))
        """
        return job(program).said

    (first, _), second, (changed, compiled) = build(3), build(3), build(5)
    assert second == [first, False] and compiled and changed != first


def test_a_compile_that_reports_or_is_not_to_be_cached_runs(kc, job):
    job(COMPILE)
    before = kc.stored()
    for options in (f"--keep-ptx --dump-dir {kc.dir}", "--warnings", "--ptxas-options=-v"):
        assert job(f"say(compiles(options={options!r}))").said == [True], options
    assert job(COMPILE, CUTE_DSL_DISABLE_FILE_CACHING=1).said == [True]
    assert list(kc.dir.glob("*.ptx")) and kc.stored() == before


def test_a_compile_error_is_the_dsls_own(kc, job):
    program = """
        try:
            compiles(options="--ptxas-options=--no-such-option")
        except Exception as error:
            say([type(error).__name__, str(error).replace(os.path.dirname(__file__), "")])
    """
    failed = job(program)
    assert failed.said and failed.said == job(program, CUTE_DSL_NO_CACHE=1).said
    assert not failed.warnings and not kc.stored()


def test_recache_and_require_hit(job):
    assert "MissError" in job(COMPILE, fails=True, KERNCACHE_REQUIRE_HIT=1).errors
    job(COMPILE)
    assert job(COMPILE, KERNCACHE_RECACHE=1).said == [True]
    assert job(COMPILE, KERNCACHE_REQUIRE_HIT=1).said == [False]


def test_without_a_daemon_the_job_goes_on(kc, job):
    kc.stop()
    done = job(f"{COMPILE}; say(compiles(3.0))", KERNCACHE_STRICT=0)
    assert done.said == [True, True] and len(done.warnings) == 1


def test_a_moved_seam_costs_one_warning(kc, job):
    program = f"""
        import importlib
        from cutlass.base_dsl.compiler import Compiler
        from kerncache.adapters import cute_dsl

        stock = Compiler.compile.__wrapped__
        Compiler.compile = lambda self, ir, *args, **kwargs: stock(self, ir, *args, **kwargs)
        importlib.reload(cute_dsl)
        {COMPILE}
    """
    done = job(program, KERNCACHE_STRICT=0)
    assert done.said == [True] and len(done.warnings) == 1 and not kc.stored()


def test_kernels_travel(job, elsewhere):
    assert elsewhere(functools.partial(job, COMPILE)).said == [False]
