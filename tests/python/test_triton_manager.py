"""One compile for each Triton kernel, and nobody left waiting. No GPU is needed."""

import json
import os
import signal
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("triton")

COMPILE = "from small_kernels import *; say(describe(compile_fill()))"
HOLD = "from small_kernels import *; before_compile.append(pause); say(describe(compile_fill()))"


@pytest.fixture
def holder(python):
    process = python(HOLD)
    assert process.read() == "paused"
    return process


def test_eight_ranks_with_their_own_folders_get_one_compile(python, holder, waiting, tmp_path):
    folders = [tmp_path / f"rank {rank}" for rank in range(7)]
    forking = """
        from small_kernels import *
        triton.runtime.cache.triton_key()
        for folder in json.loads(os.environ["FOLDERS"]):
            if not os.fork():
                os.environ["TRITON_CACHE_DIR"] = folder
                os.write(1, json.dumps(describe(compile_fill())).encode() + b"\\n")
                os._exit(0)
        for _ in range(7):
            os.wait()
    """
    others = python(forking, FOLDERS=json.dumps(list(map(str, folders))))
    waiting(7)
    holder.write()
    reports = holder.finish() + others.finish()
    assert [report["compiles"] for report in reports] == [1] + [0] * 7
    assert {pid for report in reports for pid in report["builders"]} == {holder.pid}
    used = {Path(path).parents[1] for report in reports[1:] for path in report["files"].values()}
    assert used == set(folders)

    # What was delivered is a whole Triton folder.
    stock = python(COMPILE, TRITON_CACHE_DIR=folders[0], KERNCACHE_DISABLE="1").finish()[0]
    assert (stock["compiles"], stock["builders"][0]) == (0, holder.pid)


def test_a_failed_compile_wakes_the_waiter_while_its_holder_lives_on(python, waiting):
    failing = """
        from small_kernels import *
        before_compile.append(pause)
        try:
            compile_fill(2)
        except triton.CompilationError as error:
            say([type(error).__name__, "two is not a block" in str(error)])
            pause("alive")
    """
    first = python(failing)
    assert first.read() == "paused"
    second = python(failing)
    waiting(1)
    first.write()
    assert second.read() == "paused"
    second.write()
    for rank in (first, second):
        assert [rank.read(), rank.read()] == [["CompileTimeAssertionFailure", True], "alive"]


def test_a_waiter_takes_over_from_a_killed_holder(python, holder, waiting):
    waiter = python(COMPILE)
    waiting(1)
    holder.signal(signal.SIGKILL)
    assert waiter.finish()[0]["builders"] == [waiter.pid] * 2


def test_a_waiter_takes_over_from_a_stopped_holder_which_then_goes_on(python, own_daemon):
    socket = own_daemon("--lease-timeout", "1").socket
    holder = python(HOLD, KERNCACHE_SOCKET=socket, KERNCACHE_STRICT="")
    assert holder.read() == "paused"
    holder.signal(signal.SIGSTOP)
    assert python(COMPILE, KERNCACHE_SOCKET=socket).finish()[0]["compiles"] == 1
    holder.signal(signal.SIGCONT)
    holder.write()
    assert holder.finish()[0]["compiles"] == 1


def test_a_child_forked_under_a_lease_outlives_it_and_compiles(python):
    forking = """
        from small_kernels import *
        def fork():
            before_compile.clear()
            if os.fork():
                os._exit(0)
            compiled.clear()
            say(describe(compile_fill())["compiles"])
            os._exit(0)
        before_compile.append(fork)
        compile_fill()
    """
    assert python(forking).finish() == [1]
    assert python(COMPILE).finish()[0]["compiles"] == 0


def test_a_daemon_that_dies_under_a_lease_ends_no_job(python, own_daemon):
    daemon = own_daemon()
    holder = python(HOLD, KERNCACHE_SOCKET=daemon.socket, KERNCACHE_STRICT="")
    assert holder.read() == "paused"
    daemon.crash()
    holder.write()
    assert holder.finish()[0]["compiles"] == 1


@pytest.mark.parametrize(("variable", "compiles"), [("KERNCACHE_SOCKET", 1), ("", 0)])
def test_damage_in_tritons_folder_costs_one_compile_at_most(python, tmp_path, variable, compiles):
    damaging = """
        from small_kernels import *
        files = compile_fill().metadata_group
        group = os.path.join(os.path.dirname(files["fill.json"]), "__grp__fill.json")
        for damage in (
            lambda: os.truncate(files["fill.json"], 0),
            lambda: os.truncate(files["fill.json"], 9),
            lambda: os.remove(files["fill.cubin"]),
            lambda: os.truncate(group, 0),
        ):
            damage()
            compiled.clear()
            for _ in range(2):
                fill.device_caches.clear()
                compile_fill()
            say(len(compiled))
    """
    no_daemon = {variable: tmp_path / "absent", "KERNCACHE_STRICT": ""} if variable else {}
    rank = python(damaging, **no_daemon)
    assert rank.finish() == [compiles] * 4
    assert rank.errors.count("kerncache:") == compiles


def test_what_its_key_does_not_describe_is_never_shared(python):
    unusual = """
        from small_kernels import *
        from triton import knobs

        def compiles(**options):
            os.environ["TRITON_CACHE_DIR"] += "x"
            fill.device_caches.clear()
            compiled.clear()
            compile_fill(**options)
            return len(compiled)

        counts = {}
        for knob in ("override", "dump_ir", "always_compile", "store_binary_only"):
            with knobs.compilation.scope():
                setattr(knobs.compilation, knob, True)
                counts[knob] = [compiles(), compiles()]
        knobs.runtime.add_stages_inspection_hook = lambda *stages: ("", "")
        counts["hook"] = [compiles(), compiles()]
        knobs.runtime.add_stages_inspection_hook = None
        counts["plain"] = [compiles(), compiles()]
        ptx = compile_fill().metadata_group["fill.ptx"]
        counts["ir_override"] = [compiles(ir_override=ptx), compiles(ir_override=ptx)]
        say(counts)
    """
    assert python(unusual).finish()[0] == {
        "override": [1, 1],
        "dump_ir": [1, 1],
        "always_compile": [1, 1],
        "store_binary_only": [1, 0],
        "hook": [1, 1],
        "plain": [1, 0],
        "ir_override": [1, 1],
    }


def test_a_kernel_is_one_build_though_triton_runs_ptxas(python, own_daemon):
    daemon = own_daemon()
    python(COMPILE, KERNCACHE_SOCKET=daemon.socket).finish()
    listed = daemon.cli("ls").stdout
    assert "fill" in listed
    assert "ptxas" not in listed


def test_a_debug_switch_prints_though_the_kernel_is_stored(python):
    code = """
        import tempfile
        from small_kernels import *
        report = os.fdopen(os.dup(1), "w")
        for name in os.environ["SWITCHES"].split():
            os.environ |= {name: "1", "TRITON_CACHE_DIR": tempfile.mkdtemp(dir=".")}
            fill.device_caches.clear()
            with tempfile.TemporaryFile() as output:
                os.dup2(output.fileno(), 1), os.dup2(output.fileno(), 2)
                compile_fill()
                sys.stdout.flush()
                print(name, output.tell() > 0, file=report, flush=True)
            del os.environ[name]
    """
    switches = ["MLIR_ENABLE_DUMP", "LLVM_IR_ENABLE_DUMP", "MLIR_ENABLE_TIMING"]
    switches += ["NVPTX_ENABLE_DUMP", "TRITON_DUMP_PTXAS_LOG"]
    names = " ".join(["NO_SWITCH", *switches, *switches])
    printed = python(code, SWITCHES=names, PYTHONWARNINGS="ignore").finish()
    assert printed == ["NO_SWITCH False"] + [f"{name} True" for name in switches] * 2


def test_an_unwritable_home_costs_one_warning_and_kernels_are_still_shared(python, tmp_path):
    no_home = {"HOME": "/proc/self/fdinfo", "TRITON_CACHE_DIR": None, "KERNCACHE_STRICT": "0"}
    for name, compiles in (("first", 1), ("second", 0)):
        (tmp_path / name).mkdir()
        rank = python(COMPILE, TMPDIR=tmp_path / name, **no_home)
        [report] = rank.finish()
        assert report["compiles"] == compiles
        assert all(Path(file).is_relative_to(tmp_path / name) for file in report["files"].values())
        assert rank.errors.count("kerncache: ") == rank.errors.count("Triton cannot write to") == 1


def test_a_spare_folder_that_others_can_write_to_is_not_used(python, tmp_path):
    planted = tmp_path / f"kerncache-frameworks-{os.geteuid()}"
    planted.mkdir()
    planted.chmod(0o777)
    variables = {"TRITON_CACHE_DIR": "/proc/self/fdinfo/triton", "KERNCACHE_STRICT": "0"}
    assert python(COMPILE, TMPDIR=tmp_path, **variables).finish()[0]["compiles"] == 1
    assert not list(planted.iterdir())


def test_a_kernel_in_tritons_folder_alone_is_used_and_not_published(python):
    settings = """
        from small_kernels import *
        import kerncache

        def compiles(**variables):
            os.environ.update(variables)
            fill.device_caches.clear()
            compiled.clear()
            try:
                compile_fill()
                say(len(compiled))
            except kerncache.MissError:
                say("miss")

        compiles(KERNCACHE_DISABLE="1")
        compiles(KERNCACHE_DISABLE="")
        compiles(KERNCACHE_REQUIRE_HIT="1", TRITON_CACHE_DIR="elsewhere")
        compiles(KERNCACHE_REQUIRE_HIT="")
        compiles(KERNCACHE_RECACHE="1")
    """
    assert python(settings).finish() == [1, 0, "miss", 1, 1]


def test_every_way_of_switching_it_on_shares_kernels(python):
    assert python(COMPILE).finish()[0]["compiles"] == 1
    late = "from small_kernels import *; import kerncache; kerncache.enable(); " + COMPILE
    ranks = [
        python("import kerncache; kerncache.enable(); " + COMPILE, run=False),
        python(late, run=False),
        python(COMPILE, TRITON_CACHE_MANAGER="kerncache.triton:CacheManager", run=False),
        python(COMPILE, run=False),
    ]
    assert [rank.finish()[0]["compiles"] for rank in ranks] == [0, 0, 0, 1]


def test_another_cache_manager_is_left_in_charge(python):
    own = """
        from small_kernels import *
        class Own(triton.runtime.cache.FileCacheManager):
            def put_group(self, *args):
                say("own")
        os.environ["TRITON_CACHE_MANAGER"] = "__main__:Own"
        compile_fill(4), compile_fill(8)
    """
    rank = python(own, KERNCACHE_STRICT="")
    assert rank.finish() == ["own", "own"]
    assert rank.errors.count("kerncache: Triton's cache manager is set to Own") == 1


def test_a_missing_seam_costs_one_warning_and_only_its_own_part(python):
    changed = """
        from small_kernels import *
        del triton.runtime.autotuner.Autotuner._bench
        import kerncache
        kerncache.enable()
        kerncache.enable()
        say(describe(compile_fill()))
    """
    rank = python(changed, run=False, KERNCACHE_STRICT="")
    assert rank.finish()[0]["compiles"] == 1
    assert rank.errors.count("kerncache:") == 1
    assert "Autotuner._bench" in rank.errors
    assert python(COMPILE).finish()[0]["compiles"] == 0
    assert "Autotuner._bench" in python(changed, run=False).failure()
