"""export, import and keygen."""

import json
import os
import subprocess
import sys

import bundles
import pytest
from harness import KERNCACHE, ROOT, World, finish, returning, wait_for

WARM = {"KERNCACHE_REQUIRE_HIT": "1"}
NAMES = ("attention", "matmul")


@pytest.fixture(scope="module")
def source():
    """A node with two entries, which it has exported to `all`."""
    with World() as world:
        world.start()
        world.write("n.h", "#define N 7\n")
        for name in NAMES:
            world.build(world.write(f"{name}.c", returning("N", '#include "n.h"')).name)
        world.cli("export", "all")
        yield world


def counts(world, *arguments):
    report = json.loads(world.cli(*arguments, "--json").stdout)
    return report["entries"], report["skipped"]


def refusal(world, path, *flags):
    said = world.cli("import", *flags, path, status=1).stderr
    assert not world.stored()
    assert not list((world.cache / "tmp").glob("entry-*"))
    return said


def test_an_import_warms_a_node_and_is_still_checked_against_its_files(source, kc):
    assert counts(kc, "import", source.dir / "all") == (2, 0)
    assert counts(kc, "import", source.dir / "all") == (0, 2)
    kc.write("n.h", "#define N 7\n")
    kc.write("matmul.c", (source.dir / "matmul.c").read_text())
    module = kc.build("matmul.c", env=WARM)
    assert (module.outcome, module.value, kc.stats()["builds"]) == ("hit", 7, 0)
    kc.write("n.h", "#define N 8\n")
    assert "n.h" in kc.cli("build", "matmul.c", env=WARM, status=1).stderr
    assert kc.build("matmul.c").value == 8


def test_it_streams_through_a_pipe_with_progress_and_tar_reads_it(source, kc):
    export = source.spawn(KERNCACHE, "export", "-")
    done = kc.cli("import", "--progress", "-", stdin=export.stdout)
    assert "2 of 2 entries" in done.stderr
    assert "exported 2 entries" in finish(export).stderr
    assert "/matmul.so" in source.run("tar", "-tf", "all").stdout


def test_entries_are_chosen_by_name_key_and_age(source):
    key = source.build("matmul.c")["key"]
    for flags, count in [
        (["--name", "att*"], 1),
        (["--key", key[:10].upper()], 1),
        (["--name", "att*", "--key", key], 2),
        (["--used-within", "1h"], 2),
    ]:
        assert counts(source, "export", "some", *flags) == (count, 0), flags
    before = (source.dir / "some").read_bytes()
    for flags in (["--name", "typo"], ["--used-within", "1ms"]):
        assert "no entry" in source.cli("export", "some", *flags, status=1).stderr
    assert (source.dir / "some").read_bytes() == before
    assert not list(source.dir.glob(".kerncache-*"))
    assert "No space left" in source.cli("export", "/dev/full", status=1).stderr
    source.cli("export", "some", "--key", "xyz", status=2)


def test_a_changed_byte_or_a_cut_adds_nothing(source, kc):
    whole = (source.dir / "all").read_bytes()
    size = len(whole)
    for at in (0, 4, 5, size // 3, size // 2, size - 57, size - 50, size - 1):
        changed = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
        assert "kerncache: import" in refusal(kc, kc.write("bad", changed)), at
    for length in (0, size // 2, size - 56, size - 1):
        assert "cut short" in refusal(kc, kc.write("bad", whole[:length]))
    assert "seal" in refusal(kc, kc.write("bad", whole + b"\0"))
    assert kc.stats()["entries"] == 0


def test_a_sealed_but_wrong_bundle_adds_nothing(source, kc):
    good = bundles.unpack(source.dir / "all")
    last = list(good)[-1]
    for change, cause in [
        ({"../../escape": b"x"}, "escapes"),
        ({str(kc.dir / "escape"): b"x"}, "escapes"),
        ({last: "/etc/passwd"}, "not a regular file"),
        ({last: good[last] + b"x"}, "stated size"),
        ({last: good[last][:-1] + b"x"}, "was altered"),
        ({"2.entry": b"\xff"}, "malformed"),
        ({"extra": b""}, "'extra'"),
        ({"kerncache-bundle": bundles.header(1)}, "stated size of 1 entries"),
        ({"kerncache-bundle": bundles.header(2, output_bytes=20000)}, "stated size of 20000"),
        ({"kerncache-bundle": bundles.header(2, output_bytes=1 << 50)}, "max-size"),
        ({"kerncache-bundle": bundles.header(2, version=2)}, "format 2"),
    ]:
        assert cause in refusal(kc, bundles.pack(kc.dir / "bad", (good | change).items()))
    assert not list(kc.root.rglob("escape"))
    assert counts(kc, "import", bundles.pack(kc.dir / "good", good.items())) == (2, 0)


def test_a_failure_while_committing_takes_back_what_was_added(source, kc):
    source.cli("export", "one", "--name", "attention*")
    members = bundles.multiply(bundles.unpack(source.dir / "one"), 300, "attention")
    reached = kc.pause("after-import-batch")
    importing = kc.spawn(KERNCACHE, "import", bundles.pack(kc.dir / "many", members))
    with reached():
        assert kc.stats()["entries"] > 0
        next((kc.cache / "tmp").glob("entry-*")).rename(kc.dir / "taken")
    finish(importing, status=1)
    assert kc.stats()["entries"] == 0
    assert counts(kc, "import", "many") == (300, 0)


def test_a_stalled_import_does_not_keep_the_daemon_from_stopping(kc):
    kc.spawn(KERNCACHE, "import", "-", stdin=subprocess.PIPE)
    wait_for(lambda: kc.stats()["clients"] == 2)
    kc.daemon.terminate()
    assert kc.daemon.wait(20) == 0


def test_only_a_trusted_signature_opens_the_nodes_scope(source, new_node, keys):
    node = new_node(None, "--trusted-keys", f"{keys[0]}.pub")
    for key in keys:
        source.cli("export", "--sign", key, node.dir / key.name)
    assert "not signed" in refusal(node, source.dir / "all", "--node")
    assert "not in trusted-keys" in refusal(node, "theirs", "--node")
    good = bundles.unpack(node.dir / "ours")
    forged = good | {"1.entry": good["1.entry"].replace(b"-O3", b"-O0").replace(b"fPIC", b"fpic")}
    bundles.pack(node.dir / "forged", forged.items())
    assert "does not match" in refusal(node, "forged", "--node")
    assert counts(node, "import", "--node", "ours") == (2, 0)
    assert {path.parents[1].name for path in node.stored()} == {"node"}
    assert node.build("matmul.c", cwd=source.dir, env=WARM).outcome == "hit"


def test_keygen_keeps_the_secret_private_and_replaces_nothing(world):
    public = world.cli("keygen").stdout
    secret = world.dir / "kerncache.key"
    before = secret.read_text()
    assert (world.dir / "kerncache.key.pub").read_text() == public
    assert secret.stat().st_mode & 0o777 == 0o600
    assert "exists" in world.cli("keygen", status=1).stderr
    assert secret.read_text() == before
    said = world.cli("export", "--sign", "kerncache.key.pub", "out", status=1).stderr
    assert "public key, where the secret" in said


def test_a_native_entry_is_not_used_on_another_cpu_model(new_node):
    first, second = new_node(), new_node()
    request = ("-", "--", "-march=native")
    first.build(*request, input=returning(1))
    first.cli("export", "native")
    members = bundles.unpack(first.dir / "native")
    record = members["1.entry"]
    at = record.index(b"\n\3cpu\x12") + 7
    elsewhere = members | {"1.entry": record[:at] + b"#" + record[at + 1 :]}
    second.cli("import", bundles.pack(second.dir / "elsewhere", elsewhere.items()))
    second.cli("build", *request, input=returning(1), env=WARM, status=1)
    second.cli("import", first.dir / "native")
    assert second.build(*request, input=returning(1), env=WARM).outcome == "hit"


@pytest.mark.parametrize("way", ["bundle", "redis"])
def test_a_triton_kernel_travels_and_is_not_compiled_again(new_node, redis, way):
    pytest.importorskip("triton")
    first, second = (new_node(redis if way == "redis" else None) for _ in range(2))
    program = first.write("use.py", "from small_kernels import *; say(describe(compile_fill()))")
    env = {"PYTHONPATH": ROOT / "tests/python/programs", "SALT": os.getpid(), "KERNCACHE_STRICT": 1}

    def compiles(node, **more):
        done = node.cli("run", "--", sys.executable, program, env=env | more)
        return json.loads(done.stdout)["compiles"]

    assert compiles(first) == 1
    if way == "bundle":
        first.cli("export", second.dir / "warm")
        second.cli("import", "warm")
    else:
        first.wait_stats(remote_uploads=1)
    assert compiles(second, **WARM) == 0
