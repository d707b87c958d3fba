"""What a job used travels in a bundle, also if it came from Triton's own folder."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest
from harness import ROOT, World
from servers import Redis

pytestmark = pytest.mark.usefixtures("triton")

JOB = '''
from small_kernels import *
from triton.runtime import build

SOURCE = """
    #include <Python.h>
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "empty"};
    PyMODINIT_FUNC PyInit_empty(void) { return PyModule_Create(&definition); }"""
build.compile_module_from_src(SOURCE, "empty")
compile_fill(16)
compile_fill(32)
say(len(compiled))
'''


@pytest.fixture
def job(tmp_path):
    """Runs JOB on a node, and returns how many kernels it compiled."""
    script = tmp_path / "warm_up.py"
    script.write_text(JOB)
    env = {"SALT": "", "KERNCACHE_STRICT": "1", "PYTHONPATH": Path(__file__).parent / "programs"}

    def run(node, cached=True, **variables):
        prefix = [node.kerncache, "run", "--"] if cached else []
        return int(node.run(*prefix, sys.executable, script, env=env | variables).stdout)

    run.env, run.script = env, script
    return run


@pytest.mark.parametrize("warmed_with", ["triton", "another store"])
def test_a_warm_folder_is_exported_and_asks_no_remote_store_again(
    job, own_daemon, world, tmp_path, warmed_with
):
    folder = {"TRITON_CACHE_DIR": tmp_path / "warm"}
    assert job(own_daemon(), cached=warmed_with != "triton", **folder) == 2
    world.cli("keygen", "key")
    with Redis() as redis:
        shared = ("--remote", redis.url, "--remote-scopes", "own=team")
        world.start(*shared, "--signing-key", world.dir / "key")
        assert job(world, **folder) == 0
        looked_up = world.stats()["remote_misses"]
        assert job(world, **folder) == 0
        assert world.stats()["remote_misses"] == looked_up
        done = world.cli("export", "--used-within", "1h", tmp_path / "bundle")
        assert re.fullmatch(r"exported 3 entries \(.* MiB\)\n", done.stdout)
        assert not redis.call("KEYS", "*.v1").split()
        # The copies are not served, so that emptying the folder gets rid of an override.
        assert job(world, TRITON_CACHE_DIR=tmp_path / "emptied") == 2

    other = own_daemon()
    other.cli("import", tmp_path / "bundle")
    assert job(other, KERNCACHE_REQUIRE_HIT="1") == 0


def test_the_manuals_recipe_warms_an_image(job, tmp_path):
    page = (ROOT / "docs/bundles.md").read_text().partition("## Warming an image")[2]
    warming, image = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    steps = re.findall(r"^RUN (?:--mount=\S+ \\\n)?(.*)", image, re.MULTILINE)
    assert "KERNCACHE_REQUIRE_HIT=1" in page

    def run(node, script, status=0):
        path = f"{node.kerncache.parent}:{Path(sys.executable).parent}:{node.env['PATH']}"
        script = script.replace("/kernels.tar.zst", "kernels.tar.zst")
        return node.run(
            "sh", "-ec", script, env=job.env | {"PATH": path}, cwd=tmp_path, status=status
        )

    first_job = f"KERNCACHE_REQUIRE_HIT=1 kerncache run -- python {shlex.quote(job.script.name)}"
    with World() as builder, World() as container:
        builder.on_demand()
        container.on_demand()
        assert "hit is required" in run(container, first_job, status=1).stderr
        run(builder, warming)
        run(container, "\n".join(steps))
        assert json.loads(run(container, first_job).stdout) == 0
