"""S3: signatures, profiles, proxies, keys from a command, and a server that is busy.

Every node here has an endpoint, on loopback or behind the test's own proxy. The addresses that
follow from a region are checked without I/O, in tests/unit/cluster/s3.c.
"""

import base64
import itertools
import json
import os
import shlex
import signal
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from fake_s3 import FakeS3, Refusal, secret_of
from harness import is_alive, wait_for
from jobs import run_job
from servers import make_certificate
from storing import LARGE, PATIENT, build, publish, store_findings

NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
SLOW_DOWN = Refusal(503, "SlowDown")


@pytest.fixture
def s3(stack):
    return stack.enter_context(FakeS3())


def logins(s3):
    return {(seen.key, seen.headers["x-amz-security-token"]) for seen in s3.requests}


def issue(world, key, lifetime=None):
    """What the command of `with_command` prints from here on."""
    keys = {"Version": 1, "AccessKeyId": key, "SecretAccessKey": secret_of(key)}
    keys["SessionToken"] = f"token-{key}"
    if lifetime:
        keys["Expiration"] = (datetime.now(UTC) + timedelta(seconds=lifetime)).isoformat()
    world.write("next.json", json.dumps(keys)).rename(world.dir / "keys.json")


def with_command(world, body='cat "$1"'):
    words = [world.script("get keys", body), world.dir / "keys.json", "$HOME;`id`"]
    return NO_KEYS | {"KERNCACHE_CREDENTIAL_PROCESS": shlex.join(map(str, words))}


def test_botocore_agrees_with_every_signature(new_node, s3):
    token = "a/b+c=" * 400
    env = {"AWS_SESSION_TOKEN": token, "AWS_REGION": "eu-north-1"}
    env["AWS_ENDPOINT_URL"] = f"{s3.endpoint}/a%20b"
    publish(new_node(s3, *PATIENT, env=env), 5, LARGE)
    reader = new_node(s3, *PATIENT, env=env)
    assert build(reader, 5, LARGE).outcome == "hit"
    assert [found["status"] for found in store_findings(reader)] == ["ok"]
    assert {seen.method for seen in s3.requests} == {"GET", "PUT", "DELETE"}
    assert {seen.region for seen in s3.requests} == {"eu-north-1"}
    assert all(seen.path.startswith("/a%20b/kernels/some/prefix/") for seen in s3.requests)
    assert logins(s3) == {("ENV", token)}


def test_a_files_keys_never_go_with_the_environments_token(new_node, s3, world):
    login = f"[ml]\naws_access_key_id=FILE\naws_secret_access_key={secret_of('FILE')}\n"
    file = world.write("login", f"AWS_PROFILE=ml\n{login}endpoint_url = {s3.endpoint}\n")
    env = {"AWS_SESSION_TOKEN": "stale", "AWS_ENDPOINT_URL": "http://127.0.0.1:1"}
    publish(new_node(s3, *PATIENT, "--remote-credentials", file, env=env))
    assert logins(s3) == {("FILE", None)}


def test_a_daemon_on_demand_uses_a_profile_a_proxy_and_the_buckets_own_host(world, s3, keys):
    certificate = make_certificate(world.dir, "DNS:kernels.objects.invalid")
    s3.use_certificate(certificate)
    world.write(
        world.home / ".aws/config",
        "[default]\r\nendpoint_url = http://127.0.0.1:1\r\n[profile ml team]\r\n"
        f'[profile "ml"]\r\nregion = US-EAST-04A\r\nca_bundle = {certificate}\r\n'
        "endpoint_url = https://objects.invalid:443\r\ns3 =\r\n  addressing_style = virtual\r\n",
    )
    world.write(
        world.home / ".aws/credentials",
        f"[ml]\naws_access_key_id = ML\naws_secret_access_key = {secret_of('ML')}\n",
    )
    proxy = s3.endpoint.replace("//", "//me:p%40ss@")
    login = world.write("login", f"AWS_PROFILE=ml\nHTTPS_PROXY={proxy}\n")
    world.write(
        world.home / ".config/kerncache/kerncached.conf",
        f"remote = {s3.url}\nremote-scopes = own=team\nremote-timeout = 1min\n"
        f"signing-key = {keys[0]}\nremote-credentials = {login}\n",
    )
    world.on_demand()
    publish(world)
    assert {(seen.host, seen.key, seen.region) for seen in s3.requests} == {
        ("kernels.objects.invalid", "ML", "US-EAST-04A")
    }
    assert all(seen.path.startswith("/some/prefix/") for seen in s3.requests)
    assert {(seen.host, seen.headers["Proxy-Authorization"]) for seen in s3.tunnels} == {
        ("kernels.objects.invalid:443", f"Basic {base64.b64encode(b'me:p@ss').decode()}")
    }


@pytest.mark.parametrize("variable", [None, "SSL_CERT_FILE", "AWS_CA_BUNDLE"])
def test_a_certificate_is_trusted_only_if_a_variable_names_it(new_node, s3, world, variable):
    certificate = make_certificate(world.dir, "DNS:objects.invalid")
    s3.use_certificate(certificate)
    env = {"AWS_ENDPOINT_URL": "https://objects.invalid", "https_proxy": s3.endpoint}
    (found,) = store_findings(new_node(s3, *PATIENT, env=env | {variable or "UNUSED": certificate}))
    assert ("can be read and written" if variable else "certificate") in found["detail"]


def test_the_proxy_is_passed_by_for_its_exceptions(new_node, s3, stack):
    proxy = stack.enter_context(FakeS3())
    env = {"HTTP_PROXY": proxy.endpoint.removeprefix("http://")}
    publish(new_node(s3, *PATIENT, env=env))
    assert (len(proxy.objects), len(s3.objects)) == (2, 0)
    publish(new_node(s3, *PATIENT, env=env | {"NO_PROXY": "example.invalid,127.0.0.1"}))
    assert (len(proxy.objects), len(s3.objects)) == (2, 2)


def test_a_command_runs_once_without_a_shell_and_sees_no_secret(new_node, s3, world):
    issue(world, "ROLE", 3600)
    ran = world.dir / "ran"
    env = with_command(world, f'echo "$# $2 $AWS_REGION $KERNCACHE_HTTP_TOKEN" >> {ran}; cat "$1"')
    node = new_node(s3, *PATIENT, env=env | {"AWS_REGION": "north", "KERNCACHE_HTTP_TOKEN": "x"})
    publish(node, 1), publish(node, 2)
    assert ran.read_text() == "2 $HOME;`id` north \n"
    assert logins(s3) == {("ROLE", "token-ROLE")}


def test_keys_are_renewed_without_a_request_having_to_ask(new_node, s3, world):
    issue(world, "SECOND", 3600)
    first = '{"Version": 1, "AccessKeyId": "FIRST", "SecretAccessKey": "x", "Expiration": "%s"}'
    script = f"""
        if mkdir "$1.first" 2> /dev/null; then printf '{first}' "$(date -uIs -d '4 sec')"
        else touch "$1.renewed"; cat "$1"; fi"""
    node = new_node(s3, *PATIENT, env=with_command(world, script))
    wait_for((world.dir / "keys.json.renewed").exists, "the renewal")
    wait_for(lambda: store_findings(node)[0]["status"] == "ok", "the new keys")
    assert s3.requests[-1].key == "SECOND"


def test_keys_that_the_server_calls_expired_are_replaced_at_once(new_node, s3, world):
    issue(world, "OLD")
    node = new_node(s3, *PATIENT, env=with_command(world))
    publish(node, 1)
    issue(world, "NEW")
    s3.refuse = lambda seen: Refusal(400, "ExpiredToken") if seen.key == "OLD" else None
    publish(node, 2)
    assert (s3.requests[-1].key, node.stats()["remote_errors"]) == ("NEW", 0)


def test_a_failing_command_fails_no_build_and_is_tried_again(new_node, s3, world):
    node = new_node(s3, *PATIENT, env=with_command(world, 'cat "$1" || exit 7'))
    assert build(node).outcome == "built"
    assert "exited with status 7: cat: " in store_findings(node)[0]["detail"]
    for output, cause in [
        ("hunter2", "its output is not JSON"),
        ('{"Version": 1, "SecretAccessKey": "hunter2"}', "lacks the string AccessKeyId"),
    ]:
        world.write("keys.json", output)
        assert cause in store_findings(node)[0]["detail"]
    issue(world, "STALE", -60)
    assert "expired already" in store_findings(node)[0]["detail"]
    assert not s3.requests
    assert "hunter2" not in node.log.read_text()
    issue(world, "ROLE", 3600)
    assert store_findings(node)[0]["status"] == "ok"
    publish(node, 2)


@pytest.mark.parametrize("end", ["deadline", "exit"])
def test_a_command_that_hangs_is_ended_with_its_children(new_node, s3, world, end):
    pids = world.write("pids", "")
    env = with_command(world, f"sleep 600 & echo $$ $! >> {pids}; wait")
    limit = "300ms" if end == "deadline" else "10min"
    node = new_node(s3, "--remote-timeout", "100ms", "--remote-credentials-timeout", limit, env=env)
    assert build(node).outcome == "built"
    if end == "exit":
        wait_for(pids.read_text)
        assert "has not answered yet" in node.log.read_text()
        node.stop()
    else:
        wait_for(lambda: "longer than remote-credentials-timeout" in node.log.read_text())
    wait_for(lambda: not any(is_alive(int(pid)) for pid in pids.read_text().split()))


def test_a_home_that_hangs_does_not_hang_a_reload(new_node, s3):
    node = new_node(s3, "--remote-timeout", "1s")
    (node.home / ".aws").mkdir()
    os.mkfifo(node.home / ".aws/config")
    node.daemon.send_signal(signal.SIGHUP)
    wait_for(lambda: ".aws/config: reading it timed out" in node.log.read_text())
    assert build(node).outcome == "built"
    assert "the last reload failed" in store_findings(node)[0]["detail"]


@pytest.mark.parametrize("refusal", [SLOW_DOWN, Refusal(429, "")], ids=["503", "429"])
def test_a_busy_server_is_asked_until_it_answers(new_node, s3, refusal):
    turns = itertools.cycle([refusal] * 4 + [None])
    s3.refuse = lambda _: next(turns)
    publish(new_node(s3, *PATIENT))
    reader = new_node(s3, *PATIENT)
    assert build(reader).outcome == "hit"
    assert reader.stats().items() >= {"remote_errors": 0, "remote_retries": 8}.items()


def test_a_spike_is_followed_by_a_short_rest(new_node, s3):
    s3.refuse = lambda _: SLOW_DOWN
    node = new_node(s3, *PATIENT, "--remote-backoff", "1h")
    assert build(node).outcome == "built"
    assert "503 SlowDown" in node.log.read_text()
    s3.refuse = lambda _: None
    values = itertools.count(2)
    wait_for(lambda: build(node, next(values)) and node.stats()["remote_uploads"], "an upload")


def test_a_timeout_during_a_spike_is_followed_by_a_short_rest_too(new_node, s3):
    node = new_node(s3, "--remote-timeout", "1s", "--remote-backoff", "1h", "--remote-poll", "0")
    stall, turns = threading.Event(), iter([SLOW_DOWN])
    s3.refuse = lambda _: next(turns, None)
    publish(node)
    s3.refuse = lambda _: stall.wait() and None
    build(node, 2)
    wait_for(lambda: "it gets no request" in node.log.read_text(), "a back-off")
    stall.set()
    assert "for 3600 s" not in node.log.read_text()


def test_a_prefetch_narrows_while_the_store_is_busy(new_node, s3):
    writer = new_node(s3, *PATIENT, "--remote-prefetch", "256M")
    run_job(writer, "groups", 0, 65)
    writer.stop()
    refused, active, widths = set(), [], []

    def refuse_each_record_once(request):
        if not request.path.endswith(".v1"):
            return None
        active.append(request)
        widths.append(len(active))
        time.sleep(0.05)
        active.pop()
        is_first = request.path not in refused
        refused.add(request.path)
        return SLOW_DOWN if is_first else None

    s3.refuse = refuse_each_record_once
    node = new_node(s3, *PATIENT, "--remote-prefetch", "256M")
    run_job(node, "groups", 0, 1)
    node.wait_stats(remote_prefetched=64)
    assert max(widths[-32:]) <= 2 < max(widths)


def test_a_server_that_names_a_long_wait_is_not_asked_again_before_it(new_node, s3):
    s3.refuse = lambda _: Refusal(503, "SlowDown", (("Retry-After", "600"),))
    node = new_node(s3, *PATIENT, "--remote-backoff", "1h")
    assert (build(node, 1).outcome, build(node, 2).outcome) == ("built", "built")
    assert len(s3.requests) == 1
    assert "no request for 600 s" in node.log.read_text()
