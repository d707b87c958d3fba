"""Entries through remote stores, and what is not taken from them."""

import shutil
import signal
import sys
from pathlib import Path

from harness import KERNCACHED, returning, wait_for
from servers import HOST, S3, Nginx, Redis
from storing import LARGE, build, publish

WARM = {"KERNCACHE_REQUIRE_HIT": "1"}


def travels(first, second):
    made = publish(first, 5, LARGE)
    fetched = build(second, 5, LARGE, env=WARM)
    assert (fetched.outcome, fetched.value) == ("hit", 5)
    assert fetched.path.read_bytes() == made.path.read_bytes()
    assert {"builds": 0, "remote_hits": 1, "remote_errors": 0}.items() <= second.stats().items()


def test_an_entry_of_several_pieces_travels(new_node, store):
    travels(new_node(store), new_node(store))


def test_each_node_gets_the_variant_that_matches_its_files(new_node, store):
    def ask(node, number):
        node.write("n.h", f"#define N {number}\n")
        node.write("k.c", returning("N", '#include "n.h"'))
        module = node.build("k.c")
        return module.outcome, module.value

    first, second = new_node(store), new_node(store)
    for number in (1, 2):
        assert ask(first, number) == ("built", number)
        first.wait_stats(remote_uploads=number)
    assert [ask(second, n) for n in (1, 2, 3)] == [("hit", 1), ("hit", 2), ("built", 3)]


def test_a_read_only_node_needs_no_secret_and_sends_nothing(new_node, nginx, keys):
    publish(new_node(nginx))
    public = Path(f"{keys[0]}.pub").read_text().strip()
    flags = ("--remote-read-only", "yes", "--signing-key", "", "--trusted-keys", public)
    reader = new_node(nginx, *flags)
    assert (build(reader).outcome, build(reader, 2).outcome) == ("hit", "built")
    reader.stop()
    assert len(list(nginx.objects.iterdir())) == 2


def test_stores_are_asked_in_turn_and_all_are_filled(new_node, redis, nginx):
    both = ("--remote", f"{redis.url}/3/prefix, {nginx.url}")
    writer = new_node(redis, *both)
    build(writer)
    writer.stop()  # which lets the uploads end
    assert len(redis.call("-n", 3, "KEYS", "prefix:team.*").split()) == 2
    assert int(redis.call("-n", 3, "TTL", redis.call("-n", 3, "RANDOMKEY"))) > 86400
    redis.call("FLUSHALL")
    assert build(new_node(redis, *both)).outcome == "hit"


def test_nothing_leaves_unless_the_settings_say_for_whom(new_node, nginx):
    unshared, shared = new_node(nginx, "--remote-scopes", "node"), new_node(nginx)
    build(unshared)
    program = """if True:
        import kerncache
        kerncache.get_or_produce("test", "key", lambda: {"file": b"mine"}, private=True)"""
    shared.cli("run", "--", sys.executable, "-c", program)
    assert shared.stats()["entries"] == 1
    assert "no entry to export" in shared.cli("export", "bundle", status=1).stderr
    unshared.stop(), shared.stop()
    (request,) = nginx.requests()
    assert "GET /cache/node." in request


def test_what_is_altered_misplaced_or_wrongly_signed_is_ignored(new_node, nginx, keys):
    writer = new_node(nginx)
    other_key, key = publish(writer, 2)["key"], publish(writer, 1)["key"]
    remote_index = nginx.objects / f"team.{key}.v1"
    piece = max(nginx.objects.glob("*.0"), key=lambda path: path.stat().st_mtime_ns)
    good = remote_index.read_bytes()
    reading = ("--remote-read-only", "yes")

    def rejected(node):
        before = node.stats()["remote_rejected"]
        node.cli("build", "-", input=returning(1), env=WARM, status=1)
        assert not node.stored()
        return node.stats()["remote_rejected"] - before

    reader = new_node(nginx, *reading)
    for path, content in [
        (remote_index, good.replace(b"fPIC", b"fpic")),
        (remote_index, good[: len(good) // 2]),
        (remote_index, b"\x0a\x02\x0a\x00"),  # a record without a signature
        (remote_index, b"<html>Welcome</html>"),
        (remote_index, (nginx.objects / f"team.{other_key}.v1").read_bytes()),
        (piece, piece.read_bytes()[:-1] + b"x"),
    ]:
        original = path.read_bytes()
        path.write_bytes(content)
        assert rejected(reader) == 1
        path.write_bytes(original)
    assert rejected(new_node(nginx, *reading, "--signing-key", keys[1])) == 1
    for path in list(nginx.objects.iterdir()):
        shutil.copy(path, path.with_name(path.name.replace("team", "rivals")))
    assert rejected(new_node(nginx, *reading, "--remote-scopes", "own=rivals")) == 1

    piece.unlink()  # as when it expires: the next build mends the store
    assert publish(new_node(nginx)).outcome == "built"
    assert build(reader).outcome == "hit"


def test_tls_and_a_password_that_nothing_else_sees(new_node, stack):
    secret = "s3cret p@ss"
    redis = stack.enter_context(Redis("--requirepass", secret, tls=True))
    trusting = ("--remote-ca-file", redis.ca, "--log-level", "debug")
    first = new_node(redis, *trusting, env={"KERNCACHE_REDIS_PASSWORD": secret})
    file = first.write("login", f'\ufeffkerncache_redis_password = "{secret}"\r\n')
    travels(first, new_node(redis, *trusting, "--remote-credentials", file))

    spy = first.script("spy", 'env >&2; ls -l /proc/self/fd >&2; exec gcc "$@"')
    seen = first.build("--compiler", spy, "-", input=returning(2)).stderr
    assert "PATH=" in seen
    connections = [line.split()[9] for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert not any(f"socket:[{inode}]" in seen for inode in connections)
    seen += first.log.read_text() + Path(f"/proc/{first.daemon.pid}/environ").read_text()
    assert secret not in seen + first.cli("doctor", status=None).stdout

    wrong = redis.url.replace("//", "//:wrong-word@")
    for flags, cause in [((), "certificate"), ((*trusting, "--remote", wrong), "WRONGPASS")]:
        node = new_node(redis, *flags)
        assert build(node).outcome == "built"
        assert cause in node.log.read_text()
        assert "wrong-word" not in node.log.read_text()


def test_a_daemon_started_on_demand_reads_its_token_from_a_file(world, stack, keys):
    nginx = stack.enter_context(Nginx('if ($http_authorization != "Bearer abc") { return 401; }'))
    login = world.write("login", "KERNCACHE_HTTP_TOKEN=abc\n")
    world.write(
        world.home / ".config/kerncache/kerncached.conf",
        f"remote = {nginx.url}\nremote-scopes = own=team\n"
        f"signing-key = {keys[0]}\nremote-credentials = {login}\n",
    )
    world.on_demand()
    assert publish(world).outcome == "built"


def test_a_reload_withdraws_a_key(new_node, nginx, keys):
    writer = new_node(nginx)
    publish(writer, 1), publish(writer, 2)
    trusted = Path(shutil.copy(f"{keys[0]}.pub", writer.dir))
    reader = new_node(nginx, "--signing-key", keys[1], "--trusted-keys", trusted)
    assert build(reader, 1).outcome == "hit"
    shutil.copy(f"{keys[1]}.pub", trusted)
    reader.daemon.send_signal(signal.SIGHUP)
    wait_for(lambda: "reloaded" in reader.log.read_text())
    assert build(reader, 2).outcome == "built"


def test_wrong_settings_stop_the_start_and_quote_no_secret(world, keys):
    for flags, cause in [
        (["--remote", f"ftp://me:hunter2@{HOST}"], "scheme"),
        (["--remote", f"redis://:hunter2@{HOST}:port"], "form"),
        (["--remote", "s3://bucket"], "AWS_ENDPOINT_URL"),
        (["--signing-key", ""], "signing-key"),
        (["--remote-scopes", "own"], "who the entries"),
        (["--trusted-keys", keys[0]], "secret key, where the public"),
    ]:
        usual = [
            "--cache-dir",
            world.cache,
            "--remote",
            f"redis://{HOST}:1",
            "--signing-key",
            keys[0],
        ]
        said = world.run(KERNCACHED, *usual, *flags, status=1).stderr
        assert cause in said
        assert "hunter2" not in said


def test_s3_takes_our_signatures_and_refuses_wrong_ones(new_node, stack):
    s3 = stack.enter_context(S3())
    patient = ("--remote-timeout", "20s")
    travels(new_node(s3, *patient), new_node(s3, *patient))
    for flags, env, cause in [
        ((), {"AWS_SECRET_ACCESS_KEY": "wrong"}, "403 SignatureDoesNotMatch"),
        (("--remote", "s3://missing"), {}, "404 NoSuchBucket"),
    ]:
        node = new_node(s3, *patient, *flags, env=env)
        assert build(node).outcome == "built"
        assert cause in node.log.read_text()
