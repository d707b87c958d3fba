"""JAX on the CPU, in one process."""

import functools
import importlib.metadata
import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import SYSTEM_PATH

pytestmark = pytest.mark.jits

PRELOAD = ["jax_program"]
HEADER = "from jax_program import *"
STEP = "say(compiles())"


def test_a_second_process_compiles_nothing_not_even_the_smallest_operation(kc, fresh_job):
    program = """
        gradient = jax.jit(jax.grad(lambda x: jnp.linalg.inv(step(x) + jnp.eye(4)).sum()))
        say([gradient(jnp.asarray(X) + 1).tolist(), len(compiled)])
        assert jax.config.jax_compilation_cache_dir is None
    """
    (values, count), *_ = fresh_job(program).said
    second = fresh_job(program)
    assert count > 1 and second.said == [[values, 0]] and not second.errors
    assert not list(kc.home.iterdir())


def test_cold_processes_compile_once(ranks):
    assert sorted(each.said[0] for each in ranks(STEP, *[{}] * 4)) == [False] * 3 + [True]


CHANGES = {
    "shape": "say(compiles(x=X[:2, :2]))",
    "option": "say(compiles(compiler_options={'xla_cpu_enable_fast_min_max': True}))",
    "flag": f"os.environ['XLA_FLAGS'] = '--xla_cpu_max_isa=SSE4_2'; {STEP}",
    "variable": f"os.environ['TF_ENABLE_ONEDNN_OPTS'] = '0'; {STEP}",
    "scope": "say(compiles(jax.named_scope('layer')(step)))",
    "plugin": f"install('jax_cuda13_pjrt-9.0'); {STEP}",
    "library": f"install('nvidia_cudnn_cu13-99.0'); {STEP}",
    "commit": f"import jaxlib.version; jaxlib.version._git_hash = 'other'; {STEP}",
    "cpu": f"from kerncache.adapters._host import cpu_model; cpu_model().append('amx'); {STEP}",
    "cores": f"os.sched_getaffinity = lambda _: range(999); {STEP}",
}


def test_each_change_misses_and_others_do_not(job):
    job(STEP)
    assert [name for name, text in CHANGES.items() if job(text).said != [True]] == []
    assert job(f"\n\ninstall('tqdm-9.0'); {STEP}", TF_CPP_MIN_LOG_LEVEL=1).said == [False]


def test_on_a_gpu_its_model_its_driver_and_the_toolkit_count(kc, job):
    program = """
        import types, fake_cuda
        from kerncache.adapters.jax import _program

        class Versions:
            def __getattr__(self, name):
                return lambda: os.environ.get(name.upper())

        _program.lib.cuda_versions, _program.lib.cuda_path = Versions(), os.environ["TOOLKIT"]
        gpu = types.SimpleNamespace(platform="gpu", process_index=lambda: 0)
        device = types.SimpleNamespace(
            client=gpu, process_index=0, local_hardware_id=0, device_kind="H100"
        )
        module, options = jax.jit(step).lower(X).compiler_ir(), compiler.get_compile_options(1, 1)
        say(_program.describe(gpu, module, [device], options, [], "step", "key").key)
    """
    for folder, text in (("a", "one"), ("b", "one"), ("c", "two")):
        kc.script(f"{folder}/bin/ptxas", text)

    def key(**changes):
        return job(program, **{"TOOLKIT": kc.dir / "a"} | changes).said[0]

    changes = [{"GPU_SMS": 114}, {"GPU_DRIVER": 1}, {"CUDNN_GET_VERSION": 1}]
    keys = [key(), key(TOOLKIT=kc.dir / "c"), *(key(**change) for change in changes)]
    assert len(set(keys)) == len(keys)
    assert key(TOOLKIT=kc.dir / "b", GPU_UUID="two") == keys[0]


def test_each_device_gets_its_own_result(job):
    program = """
        jax.config.update("jax_num_cpu_devices", 2)
        for device in jax.devices():
            x = jax.device_put(X, device)
            say(compiles(x=x))
            assert jax.jit(step)(x).device == device
    """
    job(program)
    assert job(program).said == [False, False]


def test_the_users_own_folder_is_filled_as_without_kerncache(kc, job):
    program = f"""
        jax.config.update("jax_compilation_cache_dir", "{kc.dir}/mine")
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        {STEP}
    """
    job(STEP)
    assert job(program).said == [True] and list((kc.dir / "mine").glob("jit_step*"))
    assert job(program).said == [False]
    assert kc.stats()["hits"] == 0


@pytest.mark.parametrize(
    "name, value",
    [
        ("jax_enable_compilation_cache", False),
        ("jax_persistent_cache_min_compile_time_secs", 1e6),
        ("jax_persistent_cache_min_entry_size_bytes", 10**9),
    ],
)
def test_the_users_switch_and_thresholds_hold(kc, job, name, value):
    assert job(f"jax.config.update({name!r}, {value}); {STEP}").said == [True]
    assert not kc.stored()


def test_a_dump_is_written_although_the_program_is_stored(kc, job):
    job(STEP)
    assert job(STEP, XLA_FLAGS=f"--xla_dump_to={kc.dir}/dump").said == [True]
    assert list((kc.dir / "dump").glob("*jit_step*"))


def test_programs_that_call_python_are_not_stored(kc, job):
    program = """
        from jax.experimental.custom_partitioning import custom_partitioning

        jax.config.update("jax_num_cpu_devices", 2)
        say(compiles(lambda x: jax.pure_callback(np.sin, jax.typeof(x), x) @ x))

        sine = custom_partitioning(lambda x: jnp.sin(x))
        sine.def_partition(
            lambda mesh, xs, y: (mesh, jnp.sin, y.sharding, (xs[0].sharding,)),
            sharding_rule="i j -> i j",
        )
        rows = jax.NamedSharding(jax.sharding.Mesh(np.array(jax.devices()), "i"), jax.P("i"))
        say(compiles(lambda x: sine(x) @ x, in_shardings=rows))
    """
    assert job(program).said == [True, True]
    assert not kc.stored()


def test_a_loaded_program_can_be_serialized_by_its_user(kc, job):
    imports = "import pickle; from jax.experimental import serialize_executable as s\n"
    saving = f"""
        from kerncache.adapters.jax import _loaded

        _loaded._bytes_until_sweep = _loaded._FIRST_SWEEP_BYTES = 0
        program = jax.jit(step).lower(X).compile()
        jax.jit(jnp.cos)(X)
        say(bool(compiled))
        {imports}
        with open("{kc.dir}/saved", "wb") as file:
            pickle.dump(s.serialize(program), file)
    """
    assert job(saving).said + job(saving).said == [True, False]
    loading = f"program = s.deserialize_and_load(*pickle.load(open('{kc.dir}/saved', 'rb')))\n"
    job(imports + loading + "np.testing.assert_allclose(program(X), np.sin(X) @ X, rtol=1e-5)")


def test_recache_and_require_hit(kc, job):
    assert "MissError" in job(STEP, fails=True, KERNCACHE_REQUIRE_HIT=1).errors
    job(STEP)
    before = kc.stored()
    assert job(STEP, KERNCACHE_RECACHE=1).said == [True]
    assert set(kc.stored()) - set(before)
    assert job(STEP, KERNCACHE_REQUIRE_HIT=1).said == [False]


def test_an_entry_that_xla_refuses_is_replaced_after_one_warning(job):
    job(f"from kerncache.adapters.jax import Program; Program.dump = lambda *_: b'junk'; {STEP}")
    repairing = job(STEP, KERNCACHE_STRICT=0)
    assert repairing.said == [True] and len(repairing.warnings) == 1
    assert job(STEP).said == [False]


def test_a_compile_error_is_jaxs_own(kc, job):
    failed = job("compiles(compiler_options={'no_such_option': 1})", fails=True)
    assert "No such compile option" in failed.errors and not failed.warnings
    assert not kc.stored()


def test_without_a_daemon_the_job_goes_on(kc, job):
    kc.stop()
    done = job(f"{STEP}; say(compiles(x=X[:2, :2]))", KERNCACHE_STRICT=0)
    assert done.said == [True, True] and len(done.warnings) == 1


def test_programs_travel(job, elsewhere):
    assert elsewhere(functools.partial(job, STEP)).said == [False]


def test_a_moved_seam_costs_one_warning_and_doctor_names_it(kc, fresh_job):
    def doctor(**variables):
        env = {"PATH": f"{sys.prefix}/bin:{SYSTEM_PATH}", "NVCC": "/no"} | variables
        findings = json.loads(kc.cli("doctor", "--json", env=env).stdout)
        return {finding["check"]: finding for finding in findings}["JAX"]

    assert doctor()["detail"] == f"JAX {importlib.metadata.version('jax')} is covered"

    # A JAX in which one parameter has another name.
    real = Path(importlib.util.find_spec("jax").origin).parent
    shutil.copytree(real, kc.dir / "moved/jax", copy_function=os.symlink)
    source = kc.dir / "moved/jax/_src/compiler.py"
    text = source.read_text()
    source.unlink()
    source.write_text(text.replace("host_callbacks", "callbacks"))
    path = f"{kc.dir}/moved:{Path(__file__).parent}/programs"
    done = fresh_job(STEP, PYTHONPATH=path, KERNCACHE_STRICT=0)
    assert done.said == [True] and len(done.warnings) == 1 and not kc.stored()
    finding = doctor(PYTHONPATH=path)
    assert finding["status"] == "warning" and "_compile_and_write_cache" in finding["detail"]


def test_why_and_the_report_tell_of_a_program(kc, fresh_job):
    done = fresh_job(f"{STEP}; {CHANGES['shape']}", KERNCACHE_VERBOSE=1)
    assert done.errors.count("kerncache: jax jit_step: built\n") == 2
    assert "shapes 2x2xf32, not 4x4xf32" in kc.cli("why", "jit_step").stdout
    (cold,) = kc.report()["compilers"]
    fresh_job(f"{STEP}; {CHANGES['shape']}")
    (warm,) = kc.report()["compilers"]
    assert (warm["name"], warm["hits"], warm["builds"]) == ("jax", cold["builds"], 0)
