"""doctor."""

import pytest


@pytest.fixture
def doctor(world, ask):
    """The findings by check. Its nvcc is missing, since the real one takes seconds."""

    def examine(status, **env):
        findings = ask("doctor", status=status, env={"NVCC": "/no/nvcc"} | env)
        for finding in findings:
            assert (finding["status"] == "ok") == (finding["remedy"] is None)
        return {finding["check"]: finding for finding in findings}

    return examine


def test_a_sound_host_has_no_problem(kc, doctor):
    found = doctor(0)
    for check in ("socket", "versions", "mount", "temporary", "c", "c++"):
        assert found[check]["status"] == "ok", found[check]
    assert f"pid {kc.daemon.pid} " in found["socket"]["detail"]
    assert "builds are traced with" in found["tracing"]["detail"]
    assert found["cuda"]["status"] == "warning" and "/no/nvcc" in found["cuda"]["detail"]
    assert "sandbox" in found


def test_each_problem_is_found_without_a_daemon(world, doctor):
    broken = world.script("cc", 'exec gcc -nostdinc "$@"')
    found = doctor(1, CC=broken, KERNCACHE_DISABLE="1")
    for check, cause, remedy in [
        ("socket", "no daemon", f"kerncached --socket {world.socket}"),
        ("c", "stdio.h", "headers"),
    ]:
        assert found[check]["status"] == "problem"
        assert cause in found[check]["detail"] and remedy in found[check]["remedy"]
    assert "KERNCACHE_DISABLE" in found["environment"]["detail"]
    assert "-> Start 'kerncached" in world.cli("doctor", env={"NVCC": "/no"}, status=1).stdout


def test_a_low_disk_and_a_bad_tmpdir_are_warnings(world, doctor):
    world.start("--min-free", "100000T")
    found = doctor(0, TMPDIR="/no/tmp")
    for check, cause in [("store", "below min-free"), ("environment", "TMPDIR is /no/tmp")]:
        assert found[check]["status"] == "warning" and cause in found[check]["detail"]


def test_a_small_noexec_store_is_reported(world, doctor):
    world.cache.mkdir()
    mount = 'mount -t tmpfs -o noexec,size=8M none "$0" && exec "$@"'
    world.start(prefix=["unshare", "--map-root-user", "--mount", "sh", "-c", mount, world.cache])
    found = doctor(1)
    assert found["mount"]["status"] == "warning" and "noexec" in found["mount"]["detail"]
    assert found["store"]["status"] == "problem" and "MiB free" in found["store"]["detail"]
