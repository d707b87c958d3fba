"""Who takes, sees and changes whose entries."""

import grp
import pwd

import pytest
from harness import built, finish, returning, wait_for
from node import ALICE, BOB, MALLORY, SERVICE, User

SEVEN = returning(7)


def outcomes(node, *users, name="seven.c"):
    source = node.tree / name
    if not source.exists():
        node.provide(name, SEVEN)
    modules = [user.build(source) for user in users]
    assert all(
        user.can_read(m.path) and m.value == 7 for user, m in zip(users, modules, strict=True)
    )
    return [module.outcome for module in modules]


def test_a_trusted_publisher_serves_all_and_takes_from_none(idle):
    node = idle.start(trusted_publishers=ALICE)
    assert outcomes(node, node.alice, node.bob) == ["built", "hit"]
    assert outcomes(node, node.bob, node.alice, name="other.c") == ["built", "built"]


def test_a_group_shares_among_its_members_only(idle):
    node = idle.start(sharing_groups=f"{ALICE} + {BOB}, {MALLORY}+{SERVICE}")
    assert outcomes(node, node.alice, node.bob, node.mallory) == ["built", "hit", "built"]
    assert outcomes(node, node.mallory, node.bob, node.alice, name="b.c") == [
        "built",
        "built",
        "hit",
    ]


def test_accounts_are_named_by_user_and_by_group(idle):
    accounts = [pwd.getpwnam(name) for name in ("daemon", "bin")]
    first, second = (User(idle, account.pw_uid) for account in accounts)
    group = grp.getgrgid(accounts[0].pw_gid).gr_name
    node = idle.start(sharing_groups=f"@{group}+bin+no-such-user+@no-such-group")
    assert outcomes(node, first, second, node.bob) == ["built", "hit", "built"]
    assert "sharing-groups: there is no user 'no-such-user'" in node.log()
    assert "there is no group 'no-such-group'" in node.log()


def test_a_reload_ends_trust(idle):
    node = idle.start(trusted_publishers=ALICE)
    assert outcomes(node, node.alice, node.bob) == ["built", "hit"]
    node.reload()
    assert outcomes(node, node.bob) == ["built"]


def test_a_private_request_is_never_shared(idle):
    node = idle.start(trusted_publishers=ALICE, sharing_groups=f"{ALICE}+{BOB}")
    users = (node.alice, node.bob, node.bob)
    assert [user.load(SEVEN, "private")[0] for user in users] == ["built", "built", "hit"]
    assert node.scopes() == [f"user-{ALICE}", f"user-{BOB}"]


def test_root_is_neither_administrator_nor_trusted(idle):
    node = idle.start(trusted_publishers="root", administrators=0)
    root = User(node, 0)
    assert outcomes(node, root, node.bob) == ["built", "built"]
    assert "administrator" in root.cli("stop", status=1).stderr
    assert "uid 0 is left out" in node.log()


def test_a_daemon_that_root_starts_serves_root_alone(idle):
    idle.world.socket = idle.folder("roots") / "socket"
    idle.world.start()
    done = idle.alice.cli("stats", env={"KERNCACHE_SOCKET": idle.world.socket}, status=1)
    assert "serves root alone" in done.stderr


def test_users_whom_the_daemon_cannot_tell_apart_are_refused(idle):
    node = idle.start(prefix=["unshare", "--map-current-user"])
    assert "no uid in the daemon's user namespace" in node.alice.cli("stats", status=1).stderr
    assert node.service.send(SEVEN).value == 7


@pytest.mark.parametrize("who", ["service", "alice"])
def test_only_an_administrator_stops_the_daemon(idle, who):
    node = idle.start(administrators=ALICE)
    assert "administrator" in node.bob.cli("stop", status=1).stderr
    getattr(node, who).cli("stop")
    assert node.world.daemon.wait(10) == 0


def test_others_entries_can_be_neither_seen_nor_changed(node):
    private = node.alice.build(node.alice.write("secret.c", SEVEN))
    shared = node.alice.send(SEVEN, "--name", "secret")
    assert node.bob.json("ls") == []
    for key in (private["key"], shared["key"]):
        for command in ("show", "rm", "pin"):
            done = node.bob.cli(command, key, status=1)
            assert "secret" not in done.stdout + done.stderr
    assert "secret" not in node.bob.cli("why", status=None).stdout
    node.bob.cli("rm", "--all", status=None)
    assert len(node.alice.json("ls")) == 1
    assert len(node.service.json("ls")) == 2
    node.service.cli("rm", private["key"])
    assert node.alice.json("ls") == []


def test_export_takes_only_ones_own_entries(node):
    node.alice.build(node.alice.write("secret.c", SEVEN))
    node.alice.send(SEVEN)
    node.bob.build(node.bob.write("own.c", SEVEN))
    node.bob.cli("export", "bundle")
    node.bob.cli("rm", "--all")
    node.bob.cli("import", "bundle")
    assert [entry["label"] for entry in node.bob.json("ls")] == ["own.so"]


def test_export_takes_what_one_has_used_of_other_scopes(idle):
    node = idle.start(sharing_groups=f"{ALICE}+{BOB}")
    for user, names in ((node.alice, ("used.c", "unused.c")), (node.bob, ("used.c",))):
        outcomes = [user.build(user.write(name, SEVEN)).outcome for name in names]
    assert outcomes == ["hit"]
    node.alice.send(SEVEN, "--name", "others")
    node.bob.send(SEVEN, "--name", "sent")
    node.world.stop()
    node.start()
    node.bob.cli("export", "--used-within", "1h", "bundle")
    node.bob.cli("import", "bundle")
    assert sorted(entry["label"] for entry in node.bob.json("ls")) == ["sent.so", "used.so"]


def test_others_jobs_are_hidden(node):
    gate = node.world.gate()
    gate.log.chmod(0o666)
    client = node.alice.start_send(SEVEN, "--compiler", gate.path, "--name", "secret")
    gate.wait()
    assert "secret" in node.alice.cli("jobs").stdout
    assert "secret" not in node.bob.cli("jobs", "--json").stdout
    node.bob.cli("jobs", "--cancel", "1", status=1)
    gate.open()
    assert built(client).value == 7


def test_tenants_that_share_a_uid_stay_apart(idle):
    run = idle.world.socket.parent
    red, blue = ({"KERNCACHE_SOCKET": run / name} for name in ("red", "blue"))
    node = idle.start(listeners=f"red={run}/red, blue = {run}/blue")
    source = node.provide("seven.c", SEVEN)
    modules = [node.alice.build(source, env=env) for env in (red, blue, None, red)]
    assert [module.outcome for module in modules] == ["built", "built", "built", "hit"]
    assert len(node.alice.json("ls", env=blue)) == 1
    assert not any(node.alice.can_read(p) for p in node.world.stored() if "tenant" in str(p))
    assert "administrator" in node.service.cli("stop", env=red, status=1).stderr


def test_a_reload_adds_and_removes_listeners(idle):
    run = idle.world.socket.parent
    node = idle.start(listeners=f"red={run}/red")
    node.reload(listeners=f"ci={run}/ci", trusted_publishers=f"ci:{ALICE}")
    assert not (run / "red").exists()
    source = node.provide("seven.c", SEVEN)
    node.alice.build(source, env={"KERNCACHE_SOCKET": run / "ci"})
    assert node.bob.build(source).outcome == "hit"


@pytest.mark.parametrize(
    ("listeners", "error"),
    [
        ("red", "not TENANT=PATH"),
        ("../x=/nowhere/s", "needs a name"),
        ("a=/" + "x" * 120, "107 bytes"),
    ],
)
def test_a_bad_listener_is_refused(idle, listeners, error):
    idle.launch(listeners=listeners)
    finish(idle.world.daemon, status=1)
    assert error in idle.log()


def test_each_user_gets_a_daemon_on_demand(idle):
    del idle.world.env["KERNCACHE_SOCKET"]
    for user in (idle.alice, idle.bob):
        user.env["HOME"] = None
        user.env["TMPDIR"] = idle.folder("shared-tmp", mode=0o1777)
        idle.world.cleanup.callback(user.cli, "stop", status=None)
    assert [user.send(SEVEN).outcome for user in (idle.alice, idle.bob)] == ["built", "built"]
    theirs = wait_for(
        lambda: next(idle.world.root.glob(f"shared-tmp/*-{ALICE}/private/socket"), None)
    )
    assert "denied" in idle.bob.cli("stats", env={"KERNCACHE_SOCKET": theirs}, status=1).stderr
