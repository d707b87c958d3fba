"""<kerncache/scopes.h> under real compilers, and `kerncache trace` on what it records."""

import json
import os
import re
import time
from pathlib import Path

import pytest

from kerncache.kernel import InputError, Trace, disable_language, enable_language, profile_flags

STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror"]
HEAD = "#include <kerncache/scopes.h>\n#include <pthread.h>\n#include <unistd.h>\n"


@pytest.fixture
def record(tool, run):
    """Builds a program with scopes on, runs it, and returns the summary with its scopes by name."""

    def build_and_run(*sources, compiler="cc", **variables):
        names = [f"part{i}.c" for i in range(len(sources))]
        for name, source in zip(names, sources, strict=True):
            Path(name).write_text(HEAD + source)
        run(*compiler.split(), "-O2", *STRICT, *profile_flags(), *names, "-pthread")
        run("./a.out", env={**os.environ, "KERNCACHE_TRACE_DIR": "records", **variables})
        summary = json.loads(tool("trace", "records", "--json").stdout)
        return summary | {"scopes": {scope["name"]: scope for scope in summary["scopes"]}}

    return build_and_run


def counts(summary):
    return {name: scope["count"] for name, scope in summary["scopes"].items()}


def without_scopes(path):
    return re.sub(r"KC_\w+\(.*?\);|#include <kerncache/scopes.h>", "", path.read_text())


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O3", "g++ -O3", "clang -O3"])
def test_off_leaves_the_machine_code_unchanged(tool, run, examples, compiler):
    def code(text, on=False):
        Path("k.c").write_text(text)
        run(*compiler.split(), *STRICT, *profile_flags(on), "-c", "k.c")
        return Path("k.o").read_bytes()

    source = examples / "scopes/softmax.c"
    assert (
        code(source.read_text()) == code(without_scopes(source)) != code(source.read_text(), True)
    )


def test_off_leaves_the_gpu_code_unchanged(tool, nvcc, examples):
    def code(text, on=False):
        Path("k.cu").write_text(text)
        nvcc(*profile_flags(on), "-cubin", "k.cu")
        return Path("k.cubin").read_bytes()

    source = examples / "scopes/reduce.cu"
    assert (
        code(source.read_text()) == code(without_scopes(source)) != code(source.read_text(), True)
    )


@pytest.mark.parametrize("compiler", ["gcc -std=c11", "clang -std=c11", "g++ -std=c++11"])
def test_scopes_end_on_every_way_out_and_span_files(record, compiler):
    summary = record(
        """int walk(int n); void end(void);
        int walk(int n) { KC_SCOPE("walk"); if (!n) return 0; return walk(n - 1); }
        void end(void) { KC_SCOPE_EXIT("all"); }""",
        """int walk(int n); void end(void);
        int main(void) {
            KC_SCOPE_ENTER("all");
            for (int i = 0;; i++) {
                KC_SCOPE("turn"); KC_SCOPE("twin");
                if (i == 4) break;
                walk(2);
            }
            end();
        }""",
        compiler=compiler,
    )
    assert counts(summary) == {"all": 1, "turn": 5, "twin": 5, "walk": 12}
    assert (summary["unpaired"], summary["dropped"]) == (0, 0)


def test_times_are_those_of_the_clock(record, tool):
    before = time.time_ns()
    summary = record(
        'int main(void) { KC_SCOPE("outer"); { KC_SCOPE("nap"); usleep(30000); } usleep(9000); }'
    )
    after = time.time_ns()
    nap, outer = summary["scopes"]["nap"], summary["scopes"]["outer"]
    assert 29e6 < nap["total_ns"] < outer["total_ns"] - 8e6 < after - before
    assert nap["median_cycles"] > 0
    tool("trace", "records", "-o", "timeline.json", "--strict")
    timeline = json.loads(Path("timeline.json").read_text())
    assert before < int(timeline["otherData"]["origin_ns"]) < after
    first, second = (event for event in timeline["traceEvents"] if event["ph"] == "X")
    assert (first["name"], first["ts"], second["name"]) == ("outer", 0, "nap")
    assert second["dur"] == nap["total_ns"] / 1000 < first["dur"] - second["ts"]


def test_unpaired_scopes_are_reported(record, tool):
    summary = record(
        'int main(void) { KC_SCOPE_ENTER("open"); KC_SCOPE("fine"); KC_SCOPE_EXIT("stray"); }'
    )
    assert counts(summary) == {"fine": 1, "open": 0, "stray": 0}
    done = tool("trace", "records", "--strict", status=1)
    assert "unpaired: cpu scope 'open' was entered and not exited (1)" in done.stdout
    assert "unpaired: cpu scope 'stray' was exited and not entered (1)" in done.stdout
    assert "0 records dropped, 2 unpaired" in done.stderr


THREADS = """
static void *work(void *unused) {
    for (int i = 0; i < 20000; i++) { KC_SCOPE("step"); }
    return unused;
}
int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < SAVES; i++) KC_PROFILE_SAVE(NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}"""


def test_full_buffers_count_what_they_drop(record, tool):
    summary = record(
        THREADS, compiler="cc -DSAVES=0", KERNCACHE_TRACE_RECORDS="101", KERNCACHE_TRACE_THREADS="3"
    )
    assert counts(summary) == {"step": 3 * 50}
    assert (summary["dropped"], summary["cut"], summary["unpaired"]) == (160_000 - 303, 3, 0)
    assert (
        "dropped: 159697 records did not fit"
        in tool("trace", "records", "--strict", status=1).stdout
    )


def test_saving_while_threads_record_loses_and_repeats_nothing(record):
    summary = record(
        THREADS, compiler="cc -DSAVES=50 -fsanitize=undefined", KERNCACHE_TRACE_RECORDS="999"
    )
    seen = 2 * counts(summary)["step"] + summary["unpaired"] + summary["cut"]
    assert seen + summary["dropped"] == 160_000


def test_a_save_makes_room_and_a_fork_repeats_nothing(record):
    summary = record(
        """#include <sys/wait.h>
        int main(void) {
            for (int i = 0; i < 9; i++) { { KC_SCOPE("round"); } KC_PROFILE_SAVE(NULL); }
            { KC_SCOPE("parent"); }
            if (fork()) return wait(NULL) < 0;
            KC_SCOPE("child");
        }""",
        KERNCACHE_TRACE_RECORDS="3",
    )
    assert counts(summary) == {"round": 9, "parent": 1, "child": 1}
    assert summary["dropped"] == 0


def test_names_stay_text(record, tool):
    summary = record(
        r'int main(void) { KC_SCOPE("a \"b\"\nend"); KC_SCOPE("é\033[2J"); KC_SCOPE("\xff"); }'
    )
    names = {'a "b" end', "é\033[2J", r"\xff"}
    assert set(summary["scopes"]) == names
    assert r"é\x1b[2J" in tool("trace", "records", "-o", "timeline.json").stdout
    events = json.loads(Path("timeline.json").read_text())["traceEvents"]
    assert {event["name"] for event in events if event["ph"] == "X"} == names


def test_a_failed_save_and_a_bad_setting_say_so(record, run):
    record('int main(void) { KC_SCOPE("a"); }')
    error = run("./a.out", env={**os.environ, "KERNCACHE_TRACE_DIR": "no/such"}).stderr
    assert error == "kerncache: save the profiling records: No such file or directory\n"
    error = run("./a.out", env={**os.environ, "KERNCACHE_TRACE_RECORDS": "many"}).stderr
    assert "KERNCACHE_TRACE_RECORDS is not a number" in error


def test_a_scope_in_a_disabled_language_is_a_compile_error(tool, run, examples):
    disable_language("c++")
    try:
        command = [*profile_flags(), "-fsyntax-only", examples / "scopes/softmax.c"]
    finally:
        enable_language("C++")
    run("gcc", *command)
    assert "profiling scopes are not allowed in C++" in run("g++", *command, status=1).stderr
    run("g++", *profile_flags(), *command)
    with pytest.raises(InputError, match="not in 'triton'"):
        enable_language("triton")


def test_python_reads_traces_and_adds_spans(record, tool):
    record('int main(void) { KC_SCOPE("a"); }')
    trace = Trace("records")
    assert trace.table() == tool("trace", "records").stdout
    trace.add_span("python", "import", time.time_ns(), 1500, "torch")
    assert trace.summary()["scopes"][1]["total_ns"] == 1500
    trace.write_chrome("timeline.json")
    events = json.loads(Path("timeline.json").read_text())["traceEvents"]
    assert [event["ph"] for event in events if event["name"] == "import"] == ["b", "e"]
    with pytest.raises(InputError, match=r"holds no \.kctrace file"):
        Trace(".")
