"""The pool: requests from within a build, short builds beside long ones, and cold memory."""

import subprocess
import sys

import pytest
from harness import BUILD, ROOT, built, finish, returning

PRELUDE = """
import os, subprocess, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import kerncache

def get(key, work=lambda: None, namespace="test"):
    def produce():
        work()
        return {"file": key.encode()}
    files = kerncache.get_or_produce(namespace, key, produce, label=key, timeout=25)
    assert files == {"file": key.encode()}

def in_threads(function, *keys):
    with ThreadPoolExecutor(len(keys)) as pool:
        list(pool.map(function, keys))

def in_child(key, *prefix):
    code = f"from prelude import *; get({key!r}); print('done')"
    assert subprocess.check_output([*prefix, sys.executable, "-c", code]) == b"done\\n"
"""
NAMESPACE = ("unshare", "--user", "--map-current-user", "--pid", "--fork")


@pytest.fixture
def python(world):
    world.write("prelude.py", PRELUDE)
    world.env |= {"PYTHONPATH": f"{ROOT}/client/python:{world.dir}", "KERNCACHE_BUILD": BUILD}
    return lambda code: world.spawn(
        sys.executable, "-c", f"from prelude import *\n{code}", stdin=subprocess.PIPE
    )


def need_namespaces(world):
    if world.run(*NAMESPACE, "true", status=None).returncode:
        pytest.skip("user namespaces are not allowed")


NESTED = {
    "threads": "in_threads(get, 'a', 'b', 'c')",
    "deep": "in_threads(lambda key: get(key, lambda: get('b', lambda: in_child('c'))), 'a')",
    "orphan": "in_child('a', 'sh', '-c', 'setsid sh -c \\'\"$@\" &\\' - \"$@\"', '-')",
    "namespace": f"in_child('a', *{NAMESPACE})",
}


@pytest.mark.parametrize("way", NESTED)
def test_a_producers_requests_run_in_its_place(world, python, way):
    if way == "namespace":
        need_namespaces(world)
    limits = ("--jobs", 1, "--max-jobs-per-user", 1, "--memory-budget", "1M")
    world.start(*limits, "--express-jobs", "no")
    finish(python(f"get('outer', lambda: {NESTED[way]})"))


@pytest.mark.parametrize("prefix", [(), NAMESPACE], ids=["child", "namespace"])
@pytest.mark.parametrize("outer", ["launcher", "daemon"])
def test_a_compiler_that_uses_the_cache_runs_in_its_own_place(world, outer, prefix):
    if prefix:
        need_namespaces(world)
    world.start("--jobs", 1, "--express-jobs", "no")
    inner = world.write("inner.c", returning(2))
    world.write("a.c", returning(1))
    variables = f"PATH=/usr/bin:/bin KERNCACHE_SOCKET={world.socket} KERNCACHE_TIMEOUT=20s"
    ask = f"env -i {variables} {' '.join(prefix)} {world.kerncache} build {inner} >/dev/null"
    wrapper = world.script("wrapper", f'{ask} || exit\nexec gcc "$@"')
    if outer == "launcher":
        world.cli(wrapper, "-c", "a.c")
    else:
        assert world.build("--compiler", wrapper, "a.c").value == 1
    assert world.stats()["builds"] >= 2


def test_independent_threads_keep_to_the_pool_and_share_builds(world, python):
    world.start("--jobs", 1)
    code = """
inside, counts = set(), []
def work():
    inside.add(threading.get_ident())
    end = time.monotonic() + 1.5
    while time.monotonic() < end:
        counts.append(len(inside))
        time.sleep(0.1)
    inside.remove(threading.get_ident())
in_threads(lambda key: get(key, work), 'a', 'a', 'a', 'b')
print(max(counts))
"""
    assert finish(python(code)).stdout == "1\n"
    assert world.stats()["builds"] == 2


def test_a_producer_that_asks_for_its_own_key_gets_an_error(world, python):
    world.start()
    done = finish(python("get('a', lambda: get('b', lambda: get('a')))"), status=1)
    assert "the producer of a asked for its own key" in done.stderr


def test_its_own_key_from_a_thread_or_a_child_is_produced_again(world, python):
    world.start("--jobs", 2)
    thread = python("get('a', lambda: in_threads(get, 'a'))")
    child = python("get('b', lambda: in_child('b'))")
    finish(thread)
    finish(child)
    assert world.stats()["builds"] == 4


def test_two_producers_that_need_each_other_get_an_error(world, python):
    world.start("--jobs", 2)
    code = """
def a(): get('a', b)
def b(): get('b', a)
get({!r}, lambda: (sys.stdin.read(), {}()))
"""
    producers = [python(code.format(*keys)) for keys in ("ab", "ba")]
    world.wait_stats(running=2)
    for producer in producers:
        producer.stdin.close()
        producer.stdin = None
    assert all("its own key" in finish(producer, status=1).stderr for producer in producers)


@pytest.mark.parametrize("program", ["nvcc-wrapper", "unknown"])
def test_a_short_compile_passes_long_ones_that_fill_the_pool(world, python, program):
    world.start("--jobs", 2)
    gate = world.gate(program)
    sources = [world.write(f"{value}.c", returning(value)) for value in range(4)]
    long_ones = [world.spawn(world.kerncache, gate.path, "-c", source) for source in sources]
    world.wait_stats(running=2, queued=2)
    finish(python("get('kernel')"))
    assert len(gate.pids()) == 2
    gate.open()
    for process in long_ones:
        finish(process)


def test_cold_leases_that_prove_large_run_one_at_a_time(world, python):
    world.start("--jobs", 8, "--memory-budget", "600M")
    code = """
def work():
    os.mkdir('inside')
    memory = b'x' * (400 << 20)
    time.sleep(0.6)
    del memory
    os.rmdir('inside')
get({!r}, work)
"""
    for producer in [python(code.format(key)) for key in "abc"]:
        finish(producer)


def test_cold_builds_that_stay_small_fill_the_workers(world):
    world.start("--jobs", 8, "--memory-budget", "2G")
    gate = world.gate()
    sources = [world.write(f"{value}.c", returning(value)) for value in range(8)]
    clients = [world.start_build("--compiler", gate.path, source) for source in sources]
    gate.wait(8)
    gate.open()
    assert [built(client).value for client in clients] == list(range(8))
