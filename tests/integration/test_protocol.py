"""Clients of other releases, and broken ones: each gets a clear answer and harms nobody."""

import contextlib
import os
import struct

import pytest
from harness import returning, wait_for
from wire import HELLO, Raw, encode, framed

STATS = 'call { method: "stats" }'


@pytest.fixture(autouse=True)
def others_are_served(world):
    yield
    assert world.build("-", input=returning(1)).value == 1
    assert world.stats()["entries"] == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (struct.pack("<I", (64 << 20) + 1), "over the limit of 67108864"),
        (b"GET / HTTP/1.1\r\n\r\n", "over the limit"),
        (framed(b"\xff" * 9), "malformed"),
        (framed(b""), "must be hello"),
    ],
    ids=["oversized", "http", "malformed", "empty"],
)
def test_a_bad_frame(kc, data, cause):
    raw = Raw(kc, greet=False)
    raw.sendall(data)
    assert cause in raw.receive() and raw.receive() is None


def test_versions(kc):
    newer = 'hello { version: 9 oldest_version: 1 features: "telepathy" }'
    assert 'features: "modules"' in Raw(kc, greet=False).ask(newer)
    too_new = 'hello { version: 9 oldest_version: 8 release: "7.0" }'
    assert "no protocol version in common: release 7.0" in Raw(kc, greet=False).ask(too_new)


def test_unknown_fields_and_methods_do_not_end_the_connection(kc):
    raw = Raw(kc)
    assert "no method \\'teleport\\'" in raw.ask('call { method: "teleport" }')
    raw.sendall(framed(encode(STATS)[4:] + b"\xf8\x07\x01"))
    assert "reply" in raw.receive()


@pytest.mark.parametrize("frame", ["accept {}", "publish {}", "build {}", "run {}", HELLO])
def test_a_frame_out_of_turn(kc, frame):
    assert "was not expected" in Raw(kc).ask(frame)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ("", "kind of request"),
        ('kind: KIND_MODULE name: "a"', "lacks a command"),
        ('kind: KIND_MODULE name: "../a" commands { argv: "cc" }', "not a plain file name"),
        ('kind: KIND_GROUP sources { name: "../a" }', "needs a relative name"),
        ("kind: KIND_GROUP " + "sources {} " * 4097, "over the limit of 4096"),
    ],
    ids=["kind", "command", "name", "source", "sources"],
)
def test_a_bad_request(kc, request_, cause):
    assert cause in Raw(kc).ask(f"acquire {{ request {{ {request_} }} }}")


@pytest.mark.parametrize(
    ("product", "cause"),
    [
        ('outputs { name: "../../escape" }', "not a plain file name"),
        ('outputs { name: "a" } outputs { name: "b" }', "names 2 descriptors"),
        ('outputs { name: "a" } manifest: "\\377"', "manifest is malformed"),
        ('outputs { name: "a" }', "not a regular file"),
    ],
)
def test_a_bad_publication(kc, product, cause):
    raw = Raw(kc)
    raw.lease("group")
    ends = os.pipe()
    assert cause in raw.ask(f"publish {{ product {{ {product} }} }}", ends[:1])
    for end in ends:
        os.close(end)
    Raw(kc).lease("group")


def test_clients_that_stop_writing_or_reading_are_dropped(world):
    world.start("--stall-timeout", "1s")
    idle, mute, deaf = (Raw(world) for _ in range(3))
    mute.sendall(encode(STATS)[:-1])
    deaf.setblocking(False)
    flood = encode('stamp_query { stamps: "' + "s" * 16000 + '" }')
    with contextlib.suppress(BlockingIOError):
        for _ in range(10000):
            deaf.sendall(flood)
    wait_for(lambda: world.log.read_text().count("it stalled") == 2)
    assert mute.receive() is None
    world.wait_stats(clients=2)  # `idle`, and the one that asks
    with pytest.raises(ConnectionError):
        deaf.send(flood)
    assert "reply" in idle.ask(STATS)


def test_past_the_cap_on_connections(world):
    world.start("--max-connections", 3)
    world.wait_stats(clients=1)
    held = [Raw(world) for _ in range(3)]
    assert "max-connections" in world.cli("stats", status=1).stderr
    for raw in held:
        raw.hang_up()


def test_a_clients_text_cannot_forge_a_log_line(world):
    world.start("--log-level", "debug")
    raw = Raw(world)
    raw.ask('acquire { label: "x\\nforged \\033[2J" request { kind: KIND_GROUP name: "n" } }')
    raw.ask("build {}")
    raw.sendall(encode("publish { product {} failure { killed: true } }"))
    raw.receive()
    raw.hang_up()
    log = world.log.read_text()
    assert "x\\x0aforged \\x1b[2J" in log and "\nforged" not in log
