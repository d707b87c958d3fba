"""`doctor` tries each remote store, and names the cause of a failure."""

import signal

import pytest
from fake_s3 import FakeS3, Refusal
from servers import HOST, Folder, Nginx
from storing import PATIENT, build, publish, store_findings


def verdicts(node):
    return [(found["status"], found["detail"]) for found in store_findings(node)]


def test_stores_that_work_are_left_as_they_were(new_node, redis, nginx, stack):
    folder, s3 = stack.enter_context(Folder()), stack.enter_context(FakeS3())
    urls = [redis.url, nginx.url.replace("//", "//me:hunter2@"), folder.url, s3.url]
    found = verdicts(new_node(s3, *PATIENT, "--remote", ",".join(urls)))
    assert [(status, detail.partition(":")[0]) for status, detail in found] == [
        ("ok", scheme) for scheme in ("redis", "http", "file", "s3")
    ]
    assert all("read and written" in detail and "hunter2" not in detail for _, detail in found)
    assert not (
        redis.call("KEYS", "*") or [*nginx.objects.iterdir()] or folder.files() or s3.objects
    )


def test_without_a_store_nothing_is_said(kc):
    assert not store_findings(kc)


def test_a_node_that_only_reads_writes_nothing(new_node, stack):
    s3 = stack.enter_context(FakeS3())
    ((status, detail),) = verdicts(new_node(s3, *PATIENT, "--remote-read-only", "yes"))
    assert (status, "written" in detail) == ("ok", False)
    assert [seen.method for seen in s3.requests] == ["GET"]


def test_each_failure_has_its_cause(new_node, redis, stack):
    rules = """
        location /full/ { if ($request_method = PUT) { return 507; } }
        location /lossy/ { if ($request_method = PUT) { return 201; } }
        location /portal/ { return 200 "Please log in"; }
        location /cache/ { dav_methods PUT; }"""
    nginx, folder = stack.enter_context(Nginx(rules)), stack.enter_context(Folder())
    web = nginx.url.removesuffix("/cache")
    redis.call("ACL", "SETUSER", "default", "-subscribe")
    cases = {
        redis.url: ["can be read and written", "subscribe to releases: NOPERM"],
        f"http://{HOST}:1": ["connect"],
        f"{folder.url}/missing": ["cannot be read: open the folder: No such file"],
        f"{web}/full": ["can be read, but not written: PUT was answered with status 507"],
        f"{web}/lossy": ["does not give it back"],
        f"{web}/portal": ["a name that does not exist"],
        nginx.url: ["can be read and written", "DELETE was answered with status 405"],
    }
    node = new_node(redis, *PATIENT, "--remote", ",".join(cases))
    causes = [cause for causes in cases.values() for cause in causes]
    for found, cause in zip(store_findings(node), causes, strict=True):
        assert cause in found["detail"]
        assert (found["status"] == "ok") == ("and written" in cause) == (not found["remedy"])
    node.cli("doctor", status=1, env={"PATH": ""})


@pytest.mark.parametrize(
    ("env", "refusal", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "wrong"}, None, "403 SignatureDoesNotMatch"),
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, None, "no keys were found"),
        ({}, Refusal(403, "RequestTimeTooSkewed"), "clock is wrong"),
        (
            {},
            Refusal(301, "PermanentRedirect", (("X-Amz-Bucket-Region", "eu-west-3"),)),
            "the bucket is in the region eu-west-3, not us-east-1",
        ),
    ],
    ids=["secret", "anonymous", "clock", "region"],
)
def test_s3s_refusals_are_explained(new_node, stack, env, refusal, cause):
    s3 = stack.enter_context(FakeS3())
    s3.refuse = lambda _: refusal
    ((status, detail),) = verdicts(new_node(s3, *PATIENT, env=env))
    assert (status, cause in detail) == ("problem", True), detail


def test_a_stalled_store_is_reported(new_node, redis):
    node = new_node(redis, "--remote-timeout", "200ms")
    redis.process.send_signal(signal.SIGSTOP)
    ((status, detail),) = verdicts(node)
    assert (status, "timed out" in detail) == ("problem", True), detail


def test_a_mended_store_is_used_as_soon_as_it_has_passed(new_node, redis):
    node = new_node(redis, *PATIENT, "--remote-backoff", "1h")
    redis.kill()
    build(node, 1)
    node.wait_stats(remote_dropped=1)
    redis.start()
    assert store_findings(node)[0]["status"] == "ok"
    publish(node, 2)
