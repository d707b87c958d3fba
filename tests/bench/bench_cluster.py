"""Bundles beside tar, and remote hits beside sccache, which must be on PATH with redis-server.

bench_cluster.py [crowd] [hit] [costs] [import] [triton]
"""

import importlib.util
import itertools
import json
import os
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))
sys.path.insert(0, str(Path(__file__).parents[1] / "cluster"))

import bundles
from harness import KERNCACHE, ROOT, World, built, returning
from measure import medians, memory_of, seconds, table
from servers import Redis

GCC, SCCACHE, TAR = (shutil.which(name) for name in ("gcc", "sccache", "tar"))
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "math", "pthread"))
ROUNDS, ENTRIES = 21, 10_000


def nodes(stack, count, redis=None):
    made = [stack.enter_context(World()) for _ in range(count)]
    made[0].cli("keygen")
    key = made[0].dir / "kerncache.key"
    for node in made:
        shared = redis and ["--remote", redis.url, "--remote-scopes", "own=a", "--signing-key", key]
        node.start(*shared or [])
    return made


def sources(node, count):
    return [node.write(f"k{i}.c", returning(i, HEADERS)) for i in range(count)]


def crowd(stack):
    cluster = nodes(stack, 4, stack.enter_context(Redis()))
    (source,) = sources(cluster[0], 1)
    clients = [node.start_build(source) for _ in range(8) for node in cluster]
    assert {built(client).value for client in clients} == {0}
    compiles = sum(node.stats()["builds"] for node in cluster)
    yield "4 daemons with 8 clients each, one cold module", "1 compile", compiles, ""


def hit(stack):
    """Each round asks for an object that only Redis has. Round 0 teaches the node its stamps."""
    redis = stack.enter_context(Redis())
    first, second = nodes(stack, 2, redis)
    os.chdir(first.dir)
    commands = [[GCC, "-O2", "-c", path.name, "-o", "k.o"] for path in sources(first, ROUNDS + 1)]
    first.env |= {"SCCACHE_SERVER_UDS": f"{first.root}/s", "SCCACHE_REDIS_ENDPOINT": redis.url}
    first.cleanup.callback(first.run, SCCACHE, "--stop-server", status=None)
    seconds([[tool, *argv] for argv in commands for tool in (KERNCACHE, SCCACHE)], first.env)
    first.wait_stats(remote_uploads=len(commands))
    seconds([[KERNCACHE, *commands[0]]], second.env)
    ways = {
        "ours": lambda i: seconds([[KERNCACHE, *commands[i + 1]]], second.env),
        "sccache": lambda i: seconds([[SCCACHE, *commands[i + 1]]], first.env),
    }
    took = medians(ways, ROUNDS)
    peer = json.loads(first.run(SCCACHE, "--show-stats", "--stats-format=json").stdout)
    assert "redis" in peer["cache_location"].lower(), "this sccache was built without Redis"
    assert sum(peer["stats"]["cache_hits"]["counts"].values()) == ROUNDS
    assert (second.stats()["builds"], second.stats()["remote_hits"]) == (0, len(commands))
    figure = f"{took['ours'] * 1e3:.1f} ms; sccache {took['sccache'] * 1e3:.1f} ms"
    ratio = f"{took['sccache'] / took['ours']:.1f}x faster"
    yield "Remote hit on a cold node, stamps known", "faster than sccache", figure, ratio


def costs(stack):
    """What Redis spends on each request, with its own commands and scripts' included."""
    redis, count = stack.enter_context(Redis()), 40
    first, second = nodes(stack, 2, redis)
    paths = sources(first, count)

    def spent():
        info = dict(re.findall(r"(\w+):([\d.]+)\s", redis.call("INFO")))
        names = ("total_commands_processed", "total_net_input_bytes", "total_net_output_bytes")
        cpu = Path(f"/proc/{redis.process.pid}/schedstat").read_text().split()[0]
        return [float(value) for value in (*map(info.get, names), info["used_memory"], cpu)]

    for name, node in [("miss and upload", first), ("hit", second)]:
        before = spent()
        seconds([[str(KERNCACHE), "build", path] for path in paths], node.env)
        first.wait_stats(remote_uploads=count)
        calls, got, sent, kept, cpu = (
            (b - a) / count for a, b in zip(before, spent(), strict=True)
        )
        figure = f"{calls:.0f} commands, {cpu / 1e3:.0f} us of CPU, {got / 1e3:.1f} kB in, "
        yield (
            f"Redis, per {name}",
            "",
            f"{figure}{sent / 1e3:.1f} kB out, {kept / 1e3:.0f} kB kept",
            "",
        )
    yield "Daemon with a remote store", "under 64 MB", f"{memory_of(second.daemon.pid):.0f} MB", ""


def importing(stack):
    """One real module, under as many names and with as many contents as there are entries."""
    (source,) = nodes(stack, 1)
    source.build(source.write("specimen.c", returning(1, HEADERS)).name)
    source.cli("export", "one")
    members, peaks = bundles.unpack(source.dir / "one"), []
    for count in (ENTRIES // 4, ENTRIES):
        many = bundles.multiply(members, count, "specimen", lambda so: so[:-512] + os.urandom(512))
        path = bundles.pack(source.dir / "many", many)
        fresh = []

        def ours(_, path=path, fresh=fresh):
            fresh.extend(nodes(stack, 1))
            os.sync()
            return seconds([[str(KERNCACHE), "import", path]], fresh[-1].env)

        def tar(number, path=path, count=count):
            (folder := source.dir / f"{count}-{number}").mkdir()
            os.sync()
            return seconds([[TAR, "-xf", path, "-C", folder]], source.env)

        took = medians({"ours": ours, "tar": tar}, 3 if count == ENTRIES else 1)
        assert fresh[-1].stats()["entries"] == count
        peaks.append(f"{memory_of(fresh[-1].daemon.pid, 'VmHWM'):.0f} MB for {count}")
    figure = f"{took['ours']:.2f} s; tar {took['tar']:.2f} s"
    ratio = f"{took['ours'] / took['tar']:.1f}x"
    yield f"Import of {ENTRIES} entries", "within 3x tar -x", figure, ratio
    yield "The daemon's peak memory in an import", "does not grow", ", ".join(peaks), ""


def triton(stack):
    """Triton's real compiler, for a GPU that need not be there."""
    if not importlib.util.find_spec("triton"):
        return
    first, second = nodes(stack, 2)
    text = "from kernels import *\nfor n in range(4, 12): compile_fill(2**n)\nsay(len(compiled))"
    env = {"PYTHONPATH": ROOT / "tests/python/programs", "SALT": "", "KERNCACHE_STRICT": 1}
    run = ("run", "--", sys.executable, first.write("use.py", text))
    cold = int(first.cli(*run, env=env).stdout)
    first.cli("export", second.dir / "warm")
    second.cli("import", "warm")
    warm = int(second.cli(*run, env=env).stdout)
    yield "Triton kernels on a node warmed by import", "0 compiles", f"{warm}; cold {cold}", ""


def measure(part):
    with ExitStack() as stack:
        yield from part(stack)
        os.chdir("/")


if __name__ == "__main__":
    parts = {"crowd": crowd, "hit": hit, "costs": costs, "import": importing, "triton": triton}
    rows = itertools.chain.from_iterable(measure(parts[name]) for name in sys.argv[1:] or parts)
    table(["Measure", "Target", "Figure", "Ratio"], list(rows))
