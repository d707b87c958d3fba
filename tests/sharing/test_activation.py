"""The daemon's side of systemd's protocols, and the units."""

import re
import shutil
import signal
import socket

import pytest
from harness import KERNCACHED, ROOT, built, returning, wait_for
from node import ALICE

SEVEN = returning(7)
UNITS = ROOT / "systemd"


def datagrams(world, path):
    server = world.cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    server.bind(str(path))
    server.settimeout(30)
    path.chmod(0o777)
    return server


def await_message(server, text):
    while text not in (message := server.recv(4096).decode()):
        pass
    return message


def test_activated_sockets_serve_the_node_and_a_tenant(idle):
    main, tenant = idle.world.socket, idle.world.socket.with_name("red")
    activate = ["systemd-socket-activate", "-l", main, "-l", tenant, "--fdname=main:tenant-red"]
    idle.launch(prefix=[*activate, "-EASAN_OPTIONS", "-EUBSAN_OPTIONS"])
    wait_for(tenant.exists)
    for path in (main, tenant):
        path.chmod(0o666)
    inode, source = main.stat().st_ino, idle.provide("m.c", SEVEN)
    for path in (main, tenant):
        assert idle.alice.build(source, env={"KERNCACHE_SOCKET": path}).value == 7
    assert idle.scopes() == [f"tenant-red-{ALICE}", f"user-{ALICE}"]
    idle.world.stop()
    assert main.stat().st_ino == inode


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_loses_no_request(idle, ending):
    world = idle.world
    with socket.socket(socket.AF_UNIX) as held:
        held.bind(str(world.socket))
        world.socket.chmod(0o666)
        held.listen()

        def launch():
            hand_over = 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null'
            idle.launch(prefix=["sh", "-c", hand_over, "sh"], stdin=held)

        launch()
        wait = f"while ! grep -q go {idle.provide('gate', '')}; do sleep 0.02; done"
        slow = idle.provide("bin/cc", f'#!/bin/sh\n{wait}\nexec gcc "$@"\n', 0o755)
        during = idle.alice.start_send(SEVEN, "--compiler", slow)
        wait_for(lambda: idle.service.json("stats")["running"] == 1)
        world.daemon.send_signal(ending)
        world.daemon.wait()
        between = idle.bob.start_send(returning(8))
        idle.provide("gate", "go")
        launch()
        assert [built(client).value for client in (during, between)] == [7, 8]


def test_it_reports_readiness_reloads_the_watchdog_and_its_end(world):
    manager = datagrams(world, world.root / "notify")
    world.start(env={"NOTIFY_SOCKET": world.root / "notify", "WATCHDOG_USEC": 100_000})
    assert manager.recv(4096) == b"READY=1"
    await_message(manager, "WATCHDOG=1")
    world.daemon.send_signal(signal.SIGHUP)
    assert "MONOTONIC_USEC=" in await_message(manager, "RELOADING=1")
    await_message(manager, "READY=1")
    world.daemon.terminate()
    await_message(manager, "STOPPING=1")
    assert world.daemon.wait() == 0


def test_it_logs_fields_to_the_journal(idle):
    world, folder = idle.world, idle.folder("journal")
    journal = datagrams(world, folder / "socket")
    script = f"""mount -t tmpfs tmpfs /run; mkdir -p /run/systemd/journal
        mount --bind {folder} /run/systemd/journal
        JOURNAL_STREAM=$(stat -c %d:%i {world.log}) exec "$@" """
    world.start(prefix=["unshare", "--mount", "sh", "-ec", script, "sh"])
    fields = await_message(journal, "serves").splitlines()
    assert {"PRIORITY=6", "SYSLOG_IDENTIFIER=kerncached", "CODE_FUNC=daemon_run"} <= set(fields)
    assert "serves" not in idle.log()


def test_a_socket_of_the_wrong_kind_is_refused(world):
    script = 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3</dev/null'
    done = world.run("sh", "-c", script, "sh", KERNCACHED, "--cache-dir", world.cache, status=1)
    assert "no listening Unix stream socket" in done.stderr


def test_an_optional_config_need_not_exist(world):
    world.start("--optional-config", world.root / "none.conf")
    assert world.stats()["entries"] == 0


@pytest.mark.parametrize("kind", ["system", "user"])
def test_the_units_verify(world, kind):
    folder = shutil.copytree(UNITS / kind, world.root / kind)
    service = folder / "kerncache.service"
    service.write_text(service.read_text().replace("=kerncached ", f"={KERNCACHED} "))
    units = [str(path).replace("@", "@red") for path in folder.iterdir()]
    env = {"XDG_RUNTIME_DIR": world.tmp}
    done = world.run("systemd-analyze", f"--{kind}", "verify", *units, env=env)
    assert "kerncache" not in done.stdout + done.stderr


def test_the_service_is_hardened(world):
    unit = UNITS / "system" / "kerncache.service"
    report = world.run("systemd-analyze", "security", "--offline=true", unit).stdout
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 4.0
