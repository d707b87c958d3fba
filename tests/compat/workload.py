"""One request of each kind, through each kind of client, with its result checked."""

import json

from harness import returning, value_of

ENTRIES = 6
WARM = {"KERNCACHE_REQUIRE_HIT": 1}
PYTHON = """
import ctypes, json, kerncache
with kerncache.get_or_lease("compat", b"key\\0", label="pair") as group:
    if group.leased:
        group.add("b.bin", bytes(range(256)))
        group.add("a.txt", b"text")
        group.publish()
    files = [[name, group.read(name).hex()] for name in group.names]
path = kerncache.compile_so_from_src("int value(void) { return 9; }", "from_python")
print(json.dumps([files, ctypes.CDLL(path).value()]))
"""


def write_sources(world, number=7):
    world.write("include/n.h", f"#define N {number}\n")
    world.write("module.c", returning("N", '#include "n.h"\n#warning from the module'))
    world.write("object.c", returning("N + 1", '#include "n.h"\n#warning from the command'))


def request_all(world, client, number=7, env=None):
    """Makes ENTRIES requests. `number` is that of write_sources()."""
    client.use(world)
    module = world.build("module.c", "--", "-Iinclude", env=env)
    assert module.value == number and "from the module" in module.stderr
    assert world.build("-", input=returning(5), env=env).value == 5

    done = world.cli("gcc", "-Iinclude", "-fPIC", "-MD", "-c", "object.c", env=env)
    assert "from the command" in done.stderr
    assert "include/n.h" in (world.dir / "object.d").read_text()
    world.cli("gcc", "-shared", "object.o", "-o", "object.so", env=env)
    assert value_of(world.dir / "object.so") == number + 1
    for name in ("object.d", "object.o", "object.so"):
        (world.dir / name).unlink()

    files, value = json.loads(client.python(world, "-c", PYTHON, env=env or {}))
    assert files == [["b.bin", bytes(range(256)).hex()], ["a.txt", b"text".hex()]]
    assert value == 9


def fill(world, client):
    write_sources(world)
    request_all(world, client)
    assert world.stats()["entries"] == ENTRIES


def assert_all_hit(world, client):
    """Every request hits, and a changed header is still noticed."""
    write_sources(world)
    client.use(world)
    before = world.stats()
    request_all(world, client, env=WARM)
    after = world.stats()
    assert (after["hits"] - before["hits"], after["builds"] - before["builds"]) == (ENTRIES, 0)
    write_sources(world, 8)
    request_all(world, client, 8)
    assert world.stats()["builds"] - before["builds"] == 3
