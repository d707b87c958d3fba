"""Kinds of remote store: a busy S3, and a shared folder beside Redis.

bench_stores.py [busy] [folder]

The folder is made in $TMPDIR, unless $BENCH_SHARED_FOLDER names one on a shared filesystem.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "lib"))
sys.path.insert(0, str(Path(__file__).parents[1] / "cluster"))

from harness import KERNCACHE, World, returning
from measure import medians, seconds, table
from servers import Nginx, Redis

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "math", "pthread"))
DAEMONS, ENTRIES, REFUSED_SHARE, ROUNDS = 32, 200, 0.3, 21
Row = tuple[str, str, str, str]


def start_node(
    stack: ExitStack, url: str, key: Path, *flags: str, env: dict[str, str] | None = None
) -> World:
    node = stack.enter_context(World())
    node.start("--remote", url, "--remote-scopes", "own=a", "--signing-key", key, *flags, env=env)
    return node


def prepare(stack: ExitStack, count: int, before: str = "") -> tuple[Path, list[list[str]]]:
    """A key, and the commands that build `count` modules."""
    project = stack.enter_context(World())
    project.cli("keygen")
    os.chdir(project.dir)
    sources = [project.write(f"k{i}.c", returning(i, before)) for i in range(count)]
    return project.dir / "kerncache.key", [[str(KERNCACHE), "build", str(s)] for s in sources]


def busy(stack: ExitStack) -> Iterator[Row]:
    """All nodes run at once, with the default settings. nginx plays S3 and checks no signature,
    since a server in Python would itself be what the nodes wait for."""
    dice = f"split_clients $request_id $slow_down {{ {REFUSED_SHARE:.0%} 1; * 0; }}"
    refusal = "return 503 '<Error><Code>SlowDown</Code></Error>';"
    rules = f"if (!-e $document_root/spike) {{ break; }} if ($slow_down) {{ {refusal} }}"
    nginx = stack.enter_context(Nginx(rules, dice))
    endpoint, bucket = nginx.url.rsplit("/", 1)
    env = {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
    key, commands = prepare(stack, ENTRIES)
    writer = start_node(stack, f"s3://{bucket}", key, env=env)
    seconds(commands, writer.env)
    writer.wait_stats(remote_uploads=ENTRIES)
    writer.stop()
    (nginx.objects.parent / "spike").touch()
    filling = len(nginx.requests())
    nodes = [start_node(stack, f"s3://{bucket}", key, env=env) for _ in range(DAEMONS)]
    with ThreadPoolExecutor(DAEMONS) as pool:
        list(pool.map(lambda node: seconds(commands, node.env), nodes))
    builds = sum(node.stats()["builds"] for node in nodes)
    requests = nginx.requests()[filling:]
    refused = sum('" 503 ' in line for line in requests)
    asked = DAEMONS * ENTRIES
    yield (
        f"{DAEMONS} cold daemons, {ENTRIES} entries, S3 with {REFUSED_SHARE:.0%} of 503s",
        "at least 99% hits",
        f"{1 - builds / asked:.2%} hits",
        f"{builds} builds; {refused} of {len(requests)} requests were refused",
    )


def folder(stack: ExitStack) -> Iterator[Row]:
    """A node's first hit starts its connection or its kerncache-folder, and hashes the compiler."""
    shared = tempfile.TemporaryDirectory(dir=os.environ.get("BENCH_SHARED_FOLDER"))
    urls = {
        "folder": Path(stack.enter_context(shared)).as_uri(),
        "redis": stack.enter_context(Redis()).url,
    }
    key, commands = prepare(stack, ROUNDS + 1, HEADERS)
    writer = start_node(stack, ",".join(urls.values()), key)
    seconds(commands, writer.env)
    writer.wait_stats(remote_uploads=len(urls) * len(commands))

    def hit(node: World, command: list[str]) -> float:
        took = seconds([command], node.env)
        assert node.stats()["builds"] == 0
        return took

    def first_hit(url: str) -> float:
        with ExitStack() as own:
            return hit(start_node(own, url, key), commands[0])

    first = medians({name: lambda _, url=url: first_hit(url) for name, url in urls.items()}, ROUNDS)
    # Without fetching ahead, so that each hit waits for the store.
    nodes = {
        name: start_node(stack, url, key, "--remote-prefetch", "0") for name, url in urls.items()
    }
    for node in nodes.values():
        hit(node, commands[0])
    later = medians(
        {name: lambda i, node=node: hit(node, commands[i + 1]) for name, node in nodes.items()},
        ROUNDS,
    )
    for what, took in [("A cold node's first hit", first), ("Its later hits", later)]:
        yield (
            f"{what} from a shared folder",
            "within 1.5x Redis",
            f"{took['folder'] * 1e3:.1f} ms; Redis {took['redis'] * 1e3:.1f} ms",
            f"{took['folder'] / took['redis']:.2f}x",
        )


if __name__ == "__main__":
    rows: list[Row] = []
    for name in sys.argv[1:] or ["busy", "folder"]:
        with ExitStack() as resources:
            rows += {"busy": busy, "folder": folder}[name](resources)
            os.chdir("/")
    table(("Measure", "Target", "Result", ""), rows)
