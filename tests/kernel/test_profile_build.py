"""`kerncache build --profile`, and the daemon's own times in a trace."""

import json
import sys

from harness import built, returning, wait_for

SOURCE = '#include <kerncache/scopes.h>\nint value(void) { KC_SCOPE("value"); return 7; }\n'


def summary(kc, *arguments):
    scopes = json.loads(kc.cli("trace", "--json", *arguments).stdout)["scopes"]
    return {scope["name"]: scope for scope in scopes}


def test_a_profiled_module_has_its_own_entry(kc):
    kc.write("k.c", SOURCE)
    options = ["--profile=off", "--profile", "--profile=off", "--profile=CUDA,c++,c"]
    modules = [kc.build(option, "k.c") for option in options]
    assert [module.outcome for module in modules] == ["built", "built", "hit", "hit"]
    assert modules[0].path == modules[2].path != modules[1].path == modules[3].path

    script = """if True:
        import _ctypes, ctypes, os, sys
        plain, module = map(ctypes.CDLL, sys.argv[1:])
        assert plain.value() == module.value() == 7 and not hasattr(plain, "kc_profile_save")
        assert module.kc_profile_save(b"early.kctrace") == 0
        module.value(), module.value()
        _ctypes.dlclose(module._handle)
        os._exit(0)"""
    kc.run(sys.executable, "-c", script, modules[0].path, modules[1].path)
    assert summary(kc, "early.kctrace")["value"]["count"] == 1
    assert summary(kc, ".")["value"]["count"] == 3


def test_a_language_that_is_not_allowed_is_an_error(kc):
    kc.write("k.c", SOURCE)
    assert "not allowed in C here" in kc.cli("build", "--profile=cuda", "k.c", status=1).stderr
    for languages, culprit in (("c,triton", "triton"), ("c,", ""), ("", "")):
        error = kc.cli("build", f"--profile={languages}", "k.c", status=2).stderr
        assert f"work in c, c++ and cuda, not in '{culprit}'" in error


def test_the_daemons_queue_build_and_wait_times_are_exported(world):
    world.start("--jobs", "1")
    gate = world.gate()
    for name in ("slow", "next"):
        world.write(f"{name}.c", returning(1))
    clients = [world.start_build("--compiler", gate.path, "slow.c")]
    gate.wait()
    clients += [world.start_build("--compiler", gate.path, name) for name in ("slow.c", "next.c")]
    wait_for(lambda: world.stats()["queued"] == 1 and world.stats()["waiting"] >= 3, "the clients")
    gate.open()
    assert [built(client).outcome for client in clients] == ["built", "joined", "built"]

    scopes = summary(world, "--daemon", "-o", "start.json")
    assert {"build slow.so", "wait slow.so", "queue next.so", "build next.so"} <= scopes.keys()
    events = json.loads((world.dir / "start.json").read_text())["traceEvents"]
    at = {(event["name"], event["ph"]): event.get("ts") for event in events}
    assert at["build slow.so", "b"] < at["queue next.so", "b"] < at["build slow.so", "e"]
    assert at["build slow.so", "e"] <= at["build next.so", "b"]


def test_asking_for_times_starts_no_daemon(world):
    world.on_demand()
    world.cli("trace", "--daemon", status=1)
    assert not list(world.cache.rglob("*.db"))
