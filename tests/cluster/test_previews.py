"""Outputs are downloaded only once a client has accepted their manifest."""

import os

from harness import built, returning, wait_for
from servers import Relay
from wire import Raw, encode, protoc


def ask(node, number):
    node.write("n.h", f"#define N {number}\n")
    node.write("k.c", returning("N", '#include "n.h"'))
    module = node.build("k.c")
    return module.outcome, module.value


def pieces_read(nginx):
    return sum("GET" in line and ".0 HTTP" in line for line in nginx.requests())


def test_only_the_variant_that_matches_is_downloaded(new_node, nginx):
    writer, reader = new_node(nginx), new_node(nginx)
    for number in (1, 2, 3):
        assert ask(writer, number) == ("built", number)
        writer.wait_stats(remote_uploads=number)
    assert ask(reader, 1) == ("hit", 1)
    reader.wait_stats(remote_hits=1, remote_declined=2, entries=1)
    assert ask(reader, 4) == ("built", 4)
    reader.wait_stats(remote_hits=1, remote_declined=4, entries=2, remote_misses=1)
    assert "n.h changed" in reader.cli("why").stdout
    reader.stop()
    assert pieces_read(nginx) == 1


def test_the_ranks_of_a_node_share_one_download(new_node, nginx):
    writer, reader = new_node(nginx), new_node(nginx)
    source = writer.write("k.c", returning(7))
    writer.build(source)
    writer.wait_stats(remote_uploads=1)
    ranks = [reader.start_build(source, cwd=writer.dir) for _ in range(8)]
    assert {built(rank).outcome for rank in ranks} == {"hit"}
    reader.stop()
    assert pieces_read(nginx) == 1


def test_pieces_that_come_side_by_side_keep_their_order_and_are_all_needed(new_node, nginx):
    marks = ", ".join(f"[{number} << 22] = {number + 1}" for number in range(7))
    source = returning(1, f"const char table[25 << 20] = {{{marks}}};")
    writer, patient = new_node(nginx), ("--remote-timeout", "10min", "--remote-read-only", "yes")
    made = writer.build("-", input=source)
    writer.wait_stats(remote_uploads=1)
    fetched = new_node(nginx, *patient).build("-", input=source)
    assert (fetched.outcome, fetched.path.read_bytes()) == ("hit", made.path.read_bytes())
    next(nginx.objects.glob("*.3")).unlink()
    assert new_node(nginx, *patient).build("-", input=source).outcome == "built"


def test_outputs_that_one_store_has_lost_come_from_the_next(new_node, nginx, redis):
    both = ("--remote", f"{nginx.url}, {redis.url}")
    writer = new_node(nginx, *both)
    ask(writer, 1)
    writer.wait_stats(remote_uploads=2)
    next(nginx.objects.glob("*.0")).unlink()
    assert ask(new_node(nginx, *both), 1) == ("hit", 1)


def test_a_client_hears_from_the_daemon_during_a_download_and_may_leave(new_node, redis, stack):
    writer = new_node(redis)
    producer = Raw(writer)
    producer.lease("large")
    with writer.write("large", os.urandom(1 << 20)).open() as file:
        publish = 'publish { product { outputs { name: "a" mode: 420 } } }'
        assert "candidate" in producer.ask(publish, [file.fileno()])
    writer.wait_stats(remote_uploads=1)

    relay = stack.enter_context(Relay(redis, 300_000, lambda: None))
    reader = new_node(relay, "--remote-timeout", "10min")
    client = Raw(reader)
    assert "miss" in client.ask('acquire { request { kind: KIND_GROUP name: "large" } }')
    client.sendall(encode("build { checks_previews: true }"))

    def hears_of_the_download():
        size = int.from_bytes(client.reader.read(4), "little")
        return b'"waiting for a remote store"' in protoc("decode", client.reader.read(size))

    wait_for(hears_of_the_download)
    client.hang_up()
    relay.__exit__()
    reader.wait_stats(remote_errors=1, entries=0)
