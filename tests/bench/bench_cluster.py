"""Bundles beside tar, and remote hits beside sccache, which must be on PATH with redis-server.

bench_cluster.py [crowd] [hit] [costs] [import] [triton] [many] [cold-modules] [cold-triton]
                 [cold-torch]

The parts that need Triton or PyTorch are left out where Python lacks them.
"""

import importlib.util
import itertools
import json
import os
import re
import shutil
import socket
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))
sys.path.insert(0, str(Path(__file__).parents[1] / "cluster"))

import bundles
from harness import KERNCACHE, ROOT, World, built, returning
from jobs import RedisApart, run_everywhere, run_job, total
from measure import medians, memory_of, seconds, table
from servers import Redis, Relay

GCC, SCCACHE, TAR = (shutil.which(name) for name in ("gcc", "sccache", "tar"))
HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "math", "pthread"))
ROUNDS, ENTRIES = 21, 10_000


def nodes(stack, count, redis=None, *flags, **options):
    made = [stack.enter_context(World()) for _ in range(count)]
    made[0].cli("keygen")
    key = made[0].dir / "kerncache.key"
    for node in made:
        shared = redis and ["--remote", redis.url, "--remote-scopes", "own=a", "--signing-key", key]
        node.start(*shared or [], *flags, **options)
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
    first, second = nodes(stack, 2, redis, "--remote-prefetch", "0")
    os.chdir(first.dir)
    commands = [[GCC, "-O2", "-c", path.name, "-o", "k.o"] for path in sources(first, ROUNDS + 1)]
    first.env |= {"SCCACHE_SERVER_UDS": f"{first.root}/s", "SCCACHE_REDIS_ENDPOINT": redis.url}
    first.cleanup.callback(first.run, SCCACHE, "--stop-server", status=None)
    seconds([[tool, *argv] for argv in commands for tool in (KERNCACHE, SCCACHE)], first.env)
    first.wait_stats(remote_uploads=len(commands))
    sources(second, ROUNDS + 1)

    def run(tool, node, number):
        os.chdir(node.dir)
        return seconds([[tool, *commands[number + 1]]], node.env)

    run(KERNCACHE, second, -1)
    ways = {
        "ours": partial(run, KERNCACHE, second),
        "sccache": partial(run, SCCACHE, first),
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
    text = (
        "from small_kernels import *\nfor n in range(4, 12): compile_fill(2**n)\nsay(len(compiled))"
    )
    env = {"PYTHONPATH": ROOT / "tests/python/programs", "SALT": "", "KERNCACHE_STRICT": 1}
    run = ("run", "--", sys.executable, first.write("use.py", text))
    cold = int(first.cli(*run, env=env).stdout)
    first.cli("export", second.dir / "warm")
    second.cli("import", "warm")
    warm = int(second.cli(*run, env=env).stdout)
    yield "Triton kernels on a node warmed by import", "0 compiles", f"{warm}; cold {cold}", ""


def many(stack):
    cluster = nodes(stack, 32, stack.enter_context(RedisApart()), start_new_session=True)
    start = time.perf_counter()
    failed = run_everywhere(cluster, "modules", 200, threads=4, timeout=300)
    took = time.perf_counter() - start
    figure = f"{total(cluster, 'builds')} builds, {failed} failed jobs, in {took:.0f} s"
    yield "32 cold daemons, the same 200 modules, on Redis", "200 builds, 0 failed", figure, ""


class Distant(Relay):
    """Adds 20 ms to each request. One that takes several reads here, an upload, takes longer."""

    def __init__(self, server):
        super().__init__(server, budget=0, then=None)

    def _pump(self, source, sink):
        with suppress(OSError):
            to_server = sink.getpeername()[1] == self.server.port
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 20):
                if to_server:
                    time.sleep(0.02)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


def modules_step(node):
    """The whole process, since it has nothing to import."""
    start = time.perf_counter()
    assert run_job(node, "modules", 0, 200) == [*range(200)]
    return time.perf_counter() - start


def framework_step(framework, node):
    """The framework's own folders are empty, on the warm node too."""
    for path in [*node.tmp.glob("torchinductor_*"), node.home / ".triton"]:
        shutil.rmtree(path, ignore_errors=True)
    env = {"PYTHONPATH": ROOT / "tests/python/programs", "SALT": "", "KERNCACHE_STRICT": 1}
    env |= {"TORCHINDUCTOR_COMPILE_THREADS": 1}
    job = Path(__file__).with_name("cold_node_job.py")
    return float(node.cli("run", "--", sys.executable, job, framework, env=env, timeout=900).stdout)


def cold(name, step, rounds, stack):
    """All nodes have the same paths, as a cluster's do. A cold one has hashed none of its files."""
    redis = stack.enter_context(Redis())
    distant = stack.enter_context(Distant(redis))
    node = stack.enter_context(World())
    node.cli("keygen")
    shared = ("--remote-scopes", "own=a", "--signing-key", node.dir / "kerncache.key")
    caches, counts = itertools.count(), []

    def run(store, *flags, cache=None):
        node.cache = node.root / (cache or f"cache-{next(caches)}")
        node.start("--remote", store.url, *shared, *flags)
        took, stats = step(node), node.stats()
        node.stop()
        return took, stats

    def fetch(store, *flags, cache=None):
        took, stats = run(store, *flags, cache=cache)
        assert stats["builds"] == stats["leases"] <= 1, "only a private memo may be made again"
        counts.append(f"{stats['remote_prefetched']} of {stats['remote_hits']} entries prefetched")
        return took

    def without_entries():
        """A node that has run other jobs, and so has hashed its compilers and frameworks."""
        node.cache = node.root / "used"
        node.start()
        entries = json.loads(node.cli("ls", "--json").stdout)
        node.cli("rm", *(entry["key"] for entry in entries if entry["program"] != "triton-key"))
        node.stop()
        return "used"

    run(redis, cache="warm")
    fetch(redis, cache="used")
    ways = {
        "warm": lambda _: fetch(distant, cache="warm"),
        "cold": lambda _: fetch(distant),
        "cold, files hashed before": lambda _: fetch(distant, cache=without_entries()),
        "cold, no delay": lambda _: fetch(redis),
        "no prefetch": lambda _: fetch(distant, "--remote-prefetch", 0),
    }
    took = medians(ways, rounds)
    figure = "; ".join(f"{way} {spent:.2f} s" for way, spent in took.items())
    yield (
        f"Cold node, 20 ms a request: {name} ({counts[-3]})",
        "within 1.25x a warm node",
        figure,
        "; ".join(f"{took[way] / took['warm']:.2f}x" for way in list(ways)[1:4]),
    )


def cold_framework(framework, rounds, stack):
    if importlib.util.find_spec(framework):
        yield from cold(framework, partial(framework_step, framework), rounds, stack)


def measure(part):
    with ExitStack() as stack:
        yield from part(stack)
        os.chdir("/")


if __name__ == "__main__":
    parts = {"crowd": crowd, "hit": hit, "costs": costs, "import": importing, "triton": triton}
    parts |= {
        "many": many,
        "cold-modules": partial(cold, "200 modules", modules_step, 5),
        "cold-triton": partial(cold_framework, "triton", 3),
        "cold-torch": partial(cold_framework, "torch", 2),
    }
    rows = itertools.chain.from_iterable(measure(parts[name]) for name in sys.argv[1:] or parts)
    table(["Measure", "Target", "Figure", "Ratio"], list(rows))
