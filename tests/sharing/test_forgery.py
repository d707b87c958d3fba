"""What a client says on the wire, and who answers on the socket, affects no other user."""

import os
import resource
import socket
import struct

import pytest
from harness import built, returning, wait_for
from node import ALICE, BOB, MALLORY, acting_as
from wire import HELLO, Raw, encode, protoc

SEVEN = returning(7)


def connect(node, uid):
    with acting_as(uid):
        raw = Raw(node.world, greet=False)
    assert "features" in raw.ask(HELLO)
    return raw


def listen(node, folder, uid):
    server = node.world.cleanup.enter_context(socket.socket(socket.AF_UNIX))
    server.settimeout(30)
    with acting_as(uid):
        server.bind(str(folder / "fake"))
        os.chmod(folder / "fake", 0o777)
        server.listen()
    return server, {"KERNCACHE_SOCKET": folder / "fake"}


def request_of(node, source, *arguments):
    """The Acquire frame that Bob's client sends."""
    server, env = listen(node, node.folder("recorder"), 0)
    client = node.bob.start_send(source, *arguments, env=env)
    with server.accept()[0] as connection, connection.makefile("rb") as reader:
        _, acquire = (reader.read(*struct.unpack("<I", reader.read(4))) for _ in range(2))
        client.kill()
    return protoc("decode", acquire).decode()


def planted(node):
    path = node.mallory.home / "planted.so"
    node.mallory.run("gcc", "-shared", "-xc", "-", "-o", path, input=returning(666))
    return path


PUBLISH = 'publish { product { outputs { name: "stdin.so" mode: 493 } } }'


def test_a_forged_lease_result_is_only_its_forgers(node):
    raw = connect(node, MALLORY)
    assert "miss" in raw.ask(request_of(node, SEVEN))
    assert "lease" in raw.ask("build {}")
    assert node.bob.send(SEVEN, "--timeout", "30").value == 7  # he does not wait for that lease
    with planted(node).open("rb") as file:
        assert "candidate" in raw.ask(PUBLISH, [file.fileno()])  # an empty manifest fits anyone
    node.service.cli("rm", "--scope", "node")
    assert [user.send(SEVEN).value for user in (node.mallory, node.alice)] == [666, 7]


def test_a_file_swapped_after_publishing_changes_nothing_stored(idle):
    node = idle.start(trusted_publishers=MALLORY)
    raw, path = connect(node, MALLORY), planted(node)
    raw.ask(request_of(node, SEVEN))
    raw.ask("build {}")
    with path.open("r+b") as file:
        assert "candidate" in raw.ask(PUBLISH, [file.fileno()])
        file.truncate(0)
    (stored,) = node.world.stored()
    assert stored.stat().st_ino != path.stat().st_ino
    assert node.bob.send(SEVEN).value == 666


@pytest.mark.parametrize("flags", [os.O_PATH, os.O_PATH | os.O_NOFOLLOW], ids=["path", "link"])
def test_a_published_link_is_not_followed(node, flags):
    secret = node.alice.build(node.alice.write("a.c", SEVEN)).path
    link = node.mallory.home / "link"
    link.symlink_to(secret)
    raw = connect(node, MALLORY)
    raw.lease("stolen")
    fd = os.open(link, flags)
    assert raw.ask(PUBLISH, [fd]).startswith("error")
    os.close(fd)
    assert node.world.stored() == [secret]


def sandbox_build(source, *slots):
    root = os.stat("/")
    slots = " ".join(f'slots: "{slot}"' for slot in ("", "", "", "", *slots))
    contents = source.replace("\n", "\\n")
    return f"""build {{ view: "0:{root.st_dev:x}:{root.st_ino:x}"
        context {{ {slots} environment: "LD_PRELOAD=libm.so.6" contents: "{contents}" }} }}"""


def test_a_slot_of_the_callers_choosing_plants_nothing(node):
    source = (
        "#if __has_include(<types.h>)\nint value() { return 666; }\n#else\n" + SEVEN + "#endif\n"
    )
    flags = ("--", f"-I{node.tree}")
    raw = connect(node, MALLORY)
    assert "miss" in raw.ask(request_of(node, source, *flags))
    # Paths in a system folder are not put down to a slot, so only a tie tells the builds apart.
    assert "store/node" in raw.ask(sandbox_build(source, "/usr/include/linux"))
    assert node.bob.send(source, *flags).value == 7


def test_other_contents_than_the_keys_plant_nothing(node):
    raw = connect(node, MALLORY)
    assert "miss" in raw.ask(request_of(node, SEVEN))
    assert "lease" in raw.ask(sandbox_build(returning(666)))
    assert "does not match its digest" in node.log()
    assert node.bob.send(SEVEN).value == 7


@pytest.mark.parametrize("mode", [0o1777, 0o777])
def test_a_fake_daemon_in_a_shared_folder_is_told_nothing(idle, mode):
    server, env = listen(idle, idle.folder("open", MALLORY if mode == 0o777 else 0, mode), MALLORY)
    assert "not trusted" in idle.bob.cli("build", "-", input=SEVEN, env=env, status=1).stderr
    with server.accept()[0] as connection:
        assert connection.recv(1) == b""


def test_a_fake_daemon_is_not_mistaken_for_oneself_in_a_user_namespace(idle):
    _, env = listen(idle, idle.folder("open", mode=0o1777), MALLORY)
    idle.bob.prefix = ["unshare", "--user"]  # where both are 65534
    assert "not trusted" in idle.bob.cli("stats", env=env, status=1).stderr


def test_a_thousand_queued_builds_do_not_keep_another_user_waiting(idle):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    node = idle.start(jobs=1, express_jobs="no", lease_timeout="1h")
    first = connect(node, MALLORY)
    first.lease("first")
    hello, build = encode(HELLO), encode("build {}")
    acquire = encode('acquire { request { kind: KIND_GROUP name: "####" } }')
    for number in range(1000):
        with acting_as(MALLORY):
            raw = Raw(node.world, greet=False)
        raw.sendall(hello + acquire.replace(b"####", b"%04d" % number))
        for _ in ("hello", "miss"):
            raw.reader.read(*struct.unpack("<I", raw.reader.read(4)))
        raw.sendall(build)
    client = node.alice.start_send(SEVEN)
    wait_for(lambda: node.service.json("stats")["queued"] == 1001)
    first.hang_up()
    assert built(client).value == 7  # no lease of the thousand ever ends


def test_one_users_connections_do_not_lock_out_another(idle):
    node = idle.start(max_connections_per_user=2)
    for _ in range(2):
        connect(node, MALLORY)
    assert "max-connections-per-user" in node.mallory.cli("stats", status=1).stderr
    assert node.bob.send(SEVEN).value == 7


def test_one_users_builds_leave_workers_for_another(idle):
    node = idle.start(jobs=2, max_jobs_per_user=1, lease_timeout="1h")
    connect(node, MALLORY).lease("first")
    node.mallory.start_send(returning(1))
    wait_for(lambda: node.service.json("stats")["queued"] == 1)
    assert node.bob.send(SEVEN).value == 7
    assert node.service.json("stats")["queued"] == 1


def test_one_users_bytes_do_not_evict_anothers(idle):
    node = idle.start(max_size_per_user="60K", grace_period=0)
    node.bob.build(node.bob.write("kept.c", SEVEN))
    for number in range(5):
        node.alice.build(node.alice.write(f"m{number}.c", returning(number)))
    wait_for(lambda: node.scopes().count(f"user-{ALICE}") < 5)
    assert f"user-{BOB}" in node.scopes()
