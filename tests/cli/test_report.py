"""What `kerncache report` tells of a job."""

import json
import os
import resource
import shutil
import subprocess
import sys

import pytest
from harness import finish, returning, wait_for

COUNTS = ("requests", "hits", "builds", "joined", "uncached", "failed")


@pytest.fixture
def job(world):
    """Runs a shell script under `run`, and gives its report."""
    world.write("a.c", returning(1))
    world.write("b.c", returning(2))

    def run(script, *prefix, env=None, **options):
        world.run(*prefix, world.kerncache, "run", "--", "sh", "-c", script, env=env, **options)
        return world.report(env=env)

    return run


def counts(totals):
    return {name: totals[name] for name in COUNTS if totals[name]}


def advice(report):
    return {item["name"]: item for item in report["advice"]}


def journals(world):
    return list(world.root.glob("**/journals-*/*"))


def test_each_compiler_has_its_counts_and_they_outlast_the_daemon(kc, job):
    kc.write("dated.c", returning("__TIME__[0]"))
    kc.write("wrong.c", "not C")
    script = "gcc -c a.c; clang -c b.c; gcc -c dated.c; gcc -c wrong.c; gcc -v -c a.c; cc --version"
    cold = job(script)
    assert counts(cold) == {"requests": 5, "builds": 2, "uncached": 2, "failed": 1}
    assert cold["saved_ms"] == 0
    warm = job(script)
    assert {each["name"]: counts(each) for each in warm["compilers"]} == {
        "gcc": {"requests": 4, "hits": 1, "uncached": 2, "failed": 1},
        "clang": {"requests": 1, "hits": 1},
    }
    assert [each["reason"] for each in warm["not_cached"]] == ["time_macro", "unsupported"]
    assert advice(warm)["time_macro"]["saves_ms"] > 0
    assert advice(warm)["unsupported"]["saves_ms"] is None
    kc.crash()
    assert kc.report() == warm
    printed = kc.cli("report").stdout
    assert "NOT CACHED" in printed and "Take the date and the time out" in printed


def test_a_daemon_on_demand_is_not_started_for_a_report_or_an_idle_job(world, job):
    world.on_demand()
    assert "no job of yours" in world.cli("report", status=1).stderr
    assert counts(job("true")) == {}
    assert "made no request" in world.cli("report").stdout
    assert not (world.cache / "private").exists()
    assert counts(job("gcc -c a.c")) == {"requests": 1, "builds": 1}


def test_a_job_is_chosen_from_the_list(kc, job):
    first, second = job("gcc -c a.c"), job("gcc -c a.c; gcc -c a.c")
    kc.cli("gcc", "-c", "b.c")
    kc.cli("run", "--", kc.kerncache, "report")
    listed = kc.report("--list")
    assert [(each["job"], each["hits"]) for each in listed] == [
        (second["job"], 2),
        (first["job"], 0),
    ]
    assert kc.report(first["job"][:6].upper()) == first
    assert f"{first['job']}  " in kc.cli("report", "--list").stdout
    assert "no job is called 'zz'" in kc.cli("report", "zz", status=1).stderr


def test_jobs_at_the_same_time_are_kept_apart(kc, job):
    gate = kc.gate()
    slow = kc.spawn(kc.kerncache, "run", "--", kc.kerncache, gate.path, "-c", "b.c")
    gate.wait()
    quick = job("gcc -c a.c; gcc -c a.c")
    gate.open()
    finish(slow)
    assert counts(kc.report(quick["job"])) == {"requests": 2, "hits": 1, "builds": 1}
    assert [counts(each) for each in kc.report("--list")][1] == {"requests": 1, "builds": 1}


def test_ranks_that_each_start_run_are_one_job_with_a_track_each(kc, job):
    gate = kc.gate()
    command = [kc.kerncache, "run", "--", kc.kerncache, "build", "--compiler", gate.path, "a.c"]
    ranks = [kc.spawn(*command, env={"SLURM_PROCID": rank}) for rank in range(3)]
    kc.wait_stats(waiting=3)
    gate.open()
    for rank in ranks:
        finish(rank)
    report = kc.report("--trace", "a trace.json")
    assert counts(report) == {"requests": 3, "builds": 1, "joined": 2}
    events = json.loads((kc.dir / "a trace.json").read_text())["traceEvents"]
    tracks = {
        each["pid"]: each["args"]["name"] for each in events if each["name"] == "process_name"
    }
    spans = [each for each in events if each["ph"] == "X"]
    assert sorted(tracks[span["pid"]] for span in spans) == ["rank 0", "rank 1", "rank 2"]
    first, last = min(span["ts"] for span in spans), max(span["ts"] + span["dur"] for span in spans)
    assert report["waited_ms"] == (last - first) // 1000
    assert "No such file" in kc.cli("report", "--trace", "absent/trace", status=1).stderr


def test_builds_side_by_side_are_not_added_up(world, job):
    world.start("--jobs", "2")
    world.script("slow-cc", 'sleep 0.5; exec gcc "$@"')
    script = f"for x in a b; do {world.kerncache} ./slow-cc -c $x.c & done; wait"
    cold, warm = job(script), job(script)
    assert warm["hits"] == 2
    assert 0 < warm["saved_ms"] <= cold["waited_ms"]


def test_a_daemon_that_cannot_be_reached_is_named(world, job):
    report = job("gcc -c a.c")
    assert counts(report) == {"requests": 1, "uncached": 1}
    assert f"no daemon: {world.socket}" in advice(report)["cache_failed"]["text"].replace(
        "connect to ", ""
    )


def test_the_advice_for_an_installers_folder_gives_hits(kc, job):
    def install(**variables):
        script = 'cd $(mktemp -d "$TMPDIR/pip-req-build-XXXXXX"); cp "$OLDPWD/a.c" .; gcc -g -c a.c'
        return job(script, env=variables)

    assert "KERNCACHE_RELOCATE=force" in advice(install())["relocate"]["text"]
    assert "relocate" not in advice(install(KERNCACHE_RELOCATE="force"))
    followed = install(KERNCACHE_RELOCATE="force")
    assert (followed["hits"], followed["advice"]) == (1, [])
    assert job("gcc -g -c a.c")["advice"] == []


def test_an_input_that_changes_in_every_run_is_named(kc, job):
    script = 'echo "int built = $$;" > stamp.h; gcc -include stamp.h -c a.c'
    assert job(script)["advice"] == []
    assert "stamp.h changed" in advice(job(script))["rebuilt"]["text"]


@pytest.mark.parametrize("volume", [False, True])
def test_a_cache_folder_that_the_container_loses_is_named(world, job, volume):
    world.on_demand()
    world.cache.mkdir(parents=True)
    mount = ["--bind", world.cache, world.cache] if volume else ["--tmpfs", world.cache]
    own_pids = ["--unshare-pid", "--as-pid-1", "--proc", "/proc"]
    container = ["bwrap", "--dev-bind", "/", "/", *own_pids, *mount]
    command = [world.kerncache, "run", "--report", "--", "gcc", "-c", "a.c"]
    printed = world.run(*container, *command, env={"ASAN_OPTIONS": "detect_leaks=0"}).stderr
    assert "BUILDS" in printed
    assert ("Mount a volume at" in printed) != volume


def test_missing_bytecode_is_named_until_it_is_there(kc, job):
    source = "".join(f"def f{number}(x):\n    return x + {number}\n" for number in range(3000))
    for number in range(4):
        kc.write(f"site/module{number}.py", source)
    script = f"{sys.executable} -B -c 'import module0, module1, module2, module3'"
    env = {"PYTHONPATH": kc.dir / "site"}
    report = job(script, env=env)
    assert f"compileall` on {kc.dir}/site," in advice(report)["bytecode"]["text"]
    assert advice(report)["bytecode"]["saves_ms"] > 0 and report["compilers"] == []
    kc.run(sys.executable, "-m", "compileall", "site")
    assert job(script, env=env)["advice"] == []


def test_history_is_bounded_in_jobs_and_in_bytes(kc, job):
    job("true")
    (model,) = journals(kc)
    for number in range(200):
        shutil.copy(model, model.with_name(f"{number:08x}"))
    job("true")
    assert len(journals(kc)) == 128
    for journal in journals(kc)[:8]:
        os.truncate(journal, 8 << 20)
    job("true")
    assert sum(journal.stat().st_size for journal in journals(kc)) < 33 << 20


def test_fewer_journals_are_kept_on_a_disk_that_is_nearly_full(kc):
    small = ["bwrap", "--dev-bind", "/", "/", "--size", 1 << 20, "--tmpfs", kc.node_dir]
    script = 'for i in $(seq 12); do "$0" run true; done; ls "$KERNCACHE_NODE_DIR"/*/*'
    assert len(kc.run(*small, "sh", "-c", script, kc.kerncache).stdout.split()) == 8


def test_a_full_journal_takes_no_more_and_the_report_says_so(kc, job):
    report = job('gcc -c a.c; truncate -s 8M "$KERNCACHE_JOURNAL"; gcc -c b.c')
    assert (report["builds"], report["complete"]) == (1, False)
    assert [journal.stat().st_size for journal in journals(kc)] == [8 << 20]
    assert "Later requests are missing" in kc.cli("report").stdout


def test_a_journal_never_harms_the_job(kc, job):
    job("gcc -c a.c")
    kc.cli("run", "--", "sh", "-c", 'rm -r "${KERNCACHE_JOURNAL%/*}"; gcc -c a.c')
    assert journals(kc) == []

    past_the_limit = 'truncate -s 1M "$KERNCACHE_JOURNAL"; ulimit -f 1000; gcc -c a.c'
    assert job(past_the_limit)["hits"] == 0

    def no_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    assert kc.cli("run", "--", "true", preexec_fn=no_files).stderr == ""
    done = kc.cli("run", "--report", "--", "false", preexec_fn=no_files, status=1)
    assert "there will be no report" in done.stderr


def test_a_journal_is_private_and_its_text_stays_text(kc):
    kc.write("\x1b[2J\udcff.c", returning("__TIME__[0]"))
    kc.cli("run", "--", "gcc", "-c", "\x1b[2J\udcff.c", preexec_fn=lambda: os.umask(0))
    (journal,) = journals(kc)
    assert (journal.stat().st_mode & 0o777, journal.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    for arguments in ([], ["--list"]):
        assert "\x1b" not in kc.cli("report", *arguments).stdout
    assert kc.report("--trace", "trace")["command"] == ["gcc", "-c", "\x1b[2J\ufffd.c"]
    assert json.loads((kc.dir / "trace").read_text())["traceEvents"]


def test_a_running_job_has_a_report_so_far(kc, job):
    command = [kc.kerncache, "run", "--", "sh", "-c", "gcc -c a.c; read line"]
    running = kc.spawn(*command, stdin=subprocess.PIPE)
    wait_for(lambda: journals(kc) and [each for each in kc.report("--list") if each["builds"]])
    finish(running, "\n")
