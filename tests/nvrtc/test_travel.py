"""NVRTC's results on other nodes, and with the daemon of each release."""

import sys

import pytest
from harness import BUILD, ROOT, World, wait_for
from plain_nvrtc import LIBRARY

sys.path += [str(ROOT / "tests/cluster"), str(ROOT / "tests/compat")]

from releases import RELEASES, built_release
from servers import Redis

PROGRAM = f"""
import hashlib, kerncache
source = '#include "n.h"\\ntemplate <class T> __global__ void k(T *x) {{ *x = N; }}'
result = kerncache.compile_nvrtc(
    source, options=["-arch=sm_90"], name_expressions=["k<int>"], library="{LIBRARY}")
print(result.outcome, hashlib.sha256(result.cubin + result.ptx).hexdigest(), result.lowered_names)
"""


def ask(world, number=1):
    """The outcome, and all that NVRTC gave."""
    world.write("n.h", f"#define N {number}")
    env = {"PYTHONPATH": ROOT / "client/python", "KERNCACHE_BUILD": BUILD, "KERNCACHE_STRICT": 1}
    return world.run(sys.executable, "-c", PROGRAM, env=env).stdout.split(maxsplit=1)


def test_a_bundle_warms_another_node(kc):
    _, made = ask(kc)
    kc.cli("export", "bundle")
    with World() as other:
        other.start()
        other.cli("import", kc.dir / "bundle")
        assert ask(other) == ["hit", made]
        assert ask(other, 2)[0] == "built"


def test_a_remote_store_serves_another_node(world):
    world.cli("keygen", "key")
    with Redis() as redis, World() as other:
        flags = ("--remote", redis.url, "--remote-scopes", "own=team")
        for node in (world, other):
            node.start(*flags, "--signing-key", world.dir / "key", env=redis.env)
        _, made = ask(world)
        wait_for(lambda: world.stats()["remote_uploads"], "the upload")
        assert ask(other)[1] == made
        assert other.stats()["builds"] == 0


@pytest.mark.parametrize("commit", RELEASES)
def test_a_releases_daemon_stores_and_serves(world, commit):
    built_release(commit).serve(world)
    outcome, made = ask(world)
    assert [outcome, *ask(world)] == ["built", "hit", made]
    assert ask(world, 2)[0] == "built"
